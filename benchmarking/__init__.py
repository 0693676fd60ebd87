"""Scoring detectors: metrics, intervals, paired tests, leaks and leaderboards."""
