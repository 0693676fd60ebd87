"""Arrays in, numbers out: groups and folds, thresholds, metrics, intervals and tests."""
