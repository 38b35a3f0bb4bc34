"""Configured connections, their mappings and their fetches."""
