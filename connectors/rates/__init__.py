"""Publishers of exchange rates."""
