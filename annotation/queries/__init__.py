"""Reads and writes of draws, sheets and labels."""
