"""A run's work between the warehouse and the models: what is left to do, and what it may spend."""
