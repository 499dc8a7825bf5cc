"""Datalog, compiled to DuckDB, with proofs."""
