"""Distillation: fast detectors that learn from the scores of a slow one."""
