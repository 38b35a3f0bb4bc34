"""Runs an edition, and says what it found."""
