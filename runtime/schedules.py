"""Whether a run is a schedule's."""

from uuid import UUID

from prefect import get_client

_SUBJECTS = ("corpus", "study")


def is_scheduled(run_id: UUID) -> bool:
    """Also if someone has started by hand what a schedule of the same deployment starts."""
    with get_client(sync_client=True) as client:
        run = client.read_flow_run(run_id)
        if not run.deployment_id or "auto-scheduled" in run.tags:
            return bool(run.deployment_id)
        deployment = client.read_deployment(run.deployment_id)
    subjects = {name: run.parameters[name] for name in _SUBJECTS if name in run.parameters}
    return any(
        subjects and subjects.items() <= (deployment.parameters | each.parameters).items()
        for each in deployment.schedules
    )
