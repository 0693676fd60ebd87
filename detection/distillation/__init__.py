"""Distillation: a fast student learns from a slow teacher's predictions."""
