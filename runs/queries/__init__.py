"""Reads and writes of run records and written files."""
