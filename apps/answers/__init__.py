"""The pages of one run: its steps, its answer, and the trace of each figure."""
