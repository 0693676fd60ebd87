"""Transformer encoders: embeddings, published classifiers, and fine-tuning."""
