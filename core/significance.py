"""What the statistics and the report agree on."""

LEVEL = 0.05
"""Of every test, and one minus the confidence of every interval."""
