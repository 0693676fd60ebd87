"""For how many days an annotator's link works. It imports nothing, so that `--help` stays instant."""

LINK_DAYS = 30
MAX_LINK_DAYS = 365
