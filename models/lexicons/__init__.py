"""Detectors that look words up."""
