"""Compiles a SELECT into stages. Nothing that was typed reaches DuckDB: only what these modules write."""
