"""Turning label cells into gold labels, whether they come from files, votes or added sheets."""
