"""References, number formats, and the checks that an answer must pass."""
