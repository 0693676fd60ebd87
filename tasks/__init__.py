"""Thin Prefect tasks. Each wraps one step of the method, and takes ids rather than data."""

from ..runs.prefect_settings import default_to_workspace
from ..workspace.telemetry import turn_off_telemetry

turn_off_telemetry()
default_to_workspace()
