"""Finance methods that run with or without a model, one folder each."""
