"""Detecting without labels of the user's, through a small head that was trained on public corpora."""
