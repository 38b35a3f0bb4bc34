"""Times queries and traces against bare DuckDB on the same Parquet files."""
