"""The second look at an answer: one model call, with a fresh context."""
