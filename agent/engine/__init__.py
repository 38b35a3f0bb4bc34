"""SQL, to narrow fetches, to evidence, to an exact result, to its lineage."""
