"""Reads and writes of corpus versions and their items."""
