"""Language models: ways to run them, and what they are asked."""
