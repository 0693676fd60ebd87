"""Reads and writes of detectors, evaluations and predictions."""
