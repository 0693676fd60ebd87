"""Importing an outside system's labels or scores as a detector's predictions.

`reading` is the entry point for a file. It uses `columns` to find the predictions, `scores` to parse
them and `matching` to align them with the corpus. `storing` puts the result into the warehouse.
"""
