"""What the statistics and the report agree on."""

LEVEL = 0.05
"""Of every test, and one minus the confidence of every interval."""
LEAST_PERIODS_TO_TEST = 6
"""For a trend. Fewer tell too little of how periods vary around a line."""
MOST_GROUPS_IN_ALL_PAIRS = 20
