"""Deleting a corpus, texts or a detector from the warehouse, the files and the run records."""
