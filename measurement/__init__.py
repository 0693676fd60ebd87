"""Emotion shares, their differences and their trends, corrected by a sample of labels."""
