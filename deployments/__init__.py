"""The Prefect server, work pools, deployments and schedules."""

from ..workspace.telemetry import turn_off_telemetry

turn_off_telemetry()
