"""Deleting: marking what goes, removing its rows, and erasing their bytes."""
