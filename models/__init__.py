"""Detectors by family, their exports, and LLM clients. Nothing here uses Prefect or the warehouse."""

from ..workspace.machine import limit_thread_spinning
from ..workspace.telemetry import turn_off_telemetry

turn_off_telemetry()
limit_thread_spinning()
