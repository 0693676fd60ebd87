"""The values of a gold label."""

PRESENT, ABSENT, NOT_ANNOTATED = 1, 0, -1
