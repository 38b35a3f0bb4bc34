class Refused(Exception):
    """A request that cannot be met as it stands. The message tells a person or the model how to mend it."""
