"""The Prefect server, work pools, deployments and schedules."""
