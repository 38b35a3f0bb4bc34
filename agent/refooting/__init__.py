"""Restates results as a spreadsheet would compute them: cells of extracts, sums of those, and arithmetic."""
