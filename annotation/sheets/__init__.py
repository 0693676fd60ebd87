"""Sheets for labelling: writing them, and reading them back."""
