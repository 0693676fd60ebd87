"""Detectors and LLM clients. Knows neither Prefect nor SQL."""

from ..workspace.telemetry import turn_off_telemetry

turn_off_telemetry()
