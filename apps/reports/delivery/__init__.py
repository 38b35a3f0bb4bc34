"""Who gets an edition, and the messages that take it to them."""
