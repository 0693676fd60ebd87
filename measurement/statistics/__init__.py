"""The estimators and tests for shares, as pure functions on arrays."""
