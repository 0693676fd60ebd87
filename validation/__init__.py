"""Validation of corpora and predictions with Great Expectations, and corpus health."""
