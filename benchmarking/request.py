"""The options of the flows that fill a leaderboard."""

LEAST_COVERAGE = 0.5
