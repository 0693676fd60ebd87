"""The Prefect server, work pools, deployments and schedules."""

from ..runtime.telemetry import turn_off_telemetry

turn_off_telemetry()
