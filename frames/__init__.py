"""Semantic frames: forma mentis networks around a word."""
