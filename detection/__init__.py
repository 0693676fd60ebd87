"""Resolving a detector, training it, and running it in batches."""
