"""An answer with all that lies beneath it, in a signed zip that can be verified anywhere."""
