"""Outside systems as typed tables. Nothing here knows of questions or models."""
