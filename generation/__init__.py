"""Corpora that a model translates or writes."""
