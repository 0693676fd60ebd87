"""Fast detectors that learn from a slow one."""
