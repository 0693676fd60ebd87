"""The deployments that run a study on its own schedule."""

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentScheduleCreate, DeploymentUpdate
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.schedules import CronSchedule
from prefect.schedules import Cron, Schedule

from .. import flows
from ..core.errors import UserError, first_line
from ..core.flow_registry import FLOWS
from ..studies.spec import StudySpec, study_spec
from ..workspace.spec_files import catalog_names
from .forms import form_schema
from .registration import DEMO_STUDIES, create_deployment, find_deployment, register_flows

_SLUG = "from-the-study"
"""Tells the schedule in a study's file apart from those that a user has added in the UI."""


def register_all() -> None:
    """Register the pools, the flows, and the built-in studies that have a schedule."""
    register_flows()
    with get_client(sync_client=True) as client:
        for name in catalog_names("studies"):
            study = study_spec(name)
            if study.schedule and not find_deployment(client, "study", name):
                schedule_study(name, study)


def schedule_study(reference: str, study: StudySpec, resume: bool = False) -> bool:
    """Create or update a study's deployment. What a user has paused, added or set in the UI stays.

    Args:
        reference: The study's name in the catalog, or an absolute reference to its file.
        study: Its spec.
        resume: Whether to activate the deployment and its schedule if they are paused.

    Returns:
        Whether the deployment or its schedule is paused.
    """
    if not study.schedule:
        raise UserError(
            f"{study.name} has no schedule. Add one, as in: schedule: {{cron: 0 3 * * *}}"
        )
    if study.name in (*DEMO_STUDIES, FLOWS["study"].title):
        raise UserError(f"The name '{study.name}' is taken. Give the study another.")
    cron = study.schedule.cron
    timezone = study.schedule.timezone
    is_active = resume or not study.schedule.paused
    try:
        schedule = Cron(cron, timezone=timezone, active=is_active, slug=_SLUG)
    except ValueError as error:
        raise UserError(f"{study.name}: schedule: {first_line(error)}") from None

    with get_client(sync_client=True) as client:
        deployment = find_deployment(client, "study", study.name)
        if not deployment:
            _create_scheduled_deployment(reference, study, schedule)
            return not is_active

        is_deployment_paused = deployment.paused and not resume
        update = DeploymentUpdate(
            parameters=deployment.parameters | {"study": reference},
            parameter_openapi_schema=form_schema(flows.study).model_dump_for_openapi(),
            description=study.description or deployment.description,
            paused=is_deployment_paused,
        )
        client.update_deployment(deployment.id, update)
        times = CronSchedule(cron=cron, timezone=timezone)
        is_active = _update_schedule(client, deployment, times, is_active, resume)
        return is_deployment_paused or not is_active


def _create_scheduled_deployment(reference: str, study: StudySpec, schedule: Schedule) -> None:
    # A run that is due while the previous one is still going is dropped: the next will catch up.
    one_at_a_time = ConcurrencyLimitConfig(
        limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW
    )
    create_deployment(
        flows.study,
        study.name,
        "cpu",
        parameters={"study": reference},
        schedule=schedule,
        concurrency_limit=one_at_a_time,
        description=study.description or None,
    )


def _update_schedule(
    client: SyncPrefectClient,
    deployment: DeploymentResponse,
    times: CronSchedule,
    is_active: bool,
    resume: bool,
) -> bool:
    """Update or add the schedule that comes from the study's file, and return whether it is active.

    One that is paused in the UI stays paused, unless `resume` is true.
    """
    for existing in deployment.schedules:
        if existing.slug == _SLUG:
            is_active = resume or (is_active and existing.active)
            client.update_deployment_schedule(
                deployment.id, existing.id, active=is_active, schedule=times
            )
            return is_active
    new_schedule = DeploymentScheduleCreate(schedule=times, active=is_active, slug=_SLUG)
    client.create_deployment_schedules(deployment.id, [new_schedule])
    return is_active
