"""Corpora: reading users' files, finding near-duplicates, and storing versions."""
