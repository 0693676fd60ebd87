"""Transformer encoders: their vectors, ready classifiers, and fine-tuning."""
