"""The queries behind validation and health."""
