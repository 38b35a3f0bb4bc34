"""Tie-out checks that the model adds, and what an answer says of every check that a run has made."""
