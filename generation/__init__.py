"""Corpora that a model translates or writes.

`translation` and `synthesis` ask the model and judge its answers. `derived_corpora` turns the
accepted ones into a stored corpus.
"""
