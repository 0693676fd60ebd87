"""Detectors and LLM clients. Knows neither Prefect nor SQL."""
