"""Prefect tasks, and only those. Each is one step of the method, and takes ids, not data."""

from ..runs.prefect_settings import default_to_workspace
from ..workspace.telemetry import turn_off_telemetry

turn_off_telemetry()
default_to_workspace()
