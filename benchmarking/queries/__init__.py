"""Reads and writes of scores and tests."""
