"""Detectors by family, their exports, and LLM clients. Nothing here uses Prefect or the warehouse."""

from ..workspace.telemetry import turn_off_telemetry

turn_off_telemetry()
