"""The deployments that run a study on its own schedule."""

from prefect import get_client
from prefect.client.schemas.actions import DeploymentScheduleCreate, DeploymentUpdate
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.client.schemas.schedules import CronSchedule
from prefect.schedules import Cron

from .. import flows
from ..core.errors import UserError, first_line
from ..core.flow_registry import FLOWS
from ..studies.spec import StudySpec, study_spec
from ..workspace.spec_files import catalog_names
from .forms import DEMOS, form_of
from .pools import create, find, register_flows

_SLUG = "from-the-study"


def register() -> None:
    """The pools, the flows, and the built-in studies that have a schedule."""
    register_flows()
    with get_client(sync_client=True) as client:
        for name in catalog_names("studies"):
            if (study := study_spec(name)).schedule and not find(client, "study", name):
                schedule(name, study)


def schedule(reference: str, study: StudySpec, resume: bool = False) -> bool:
    """Returns whether it is paused. What a user has paused, added or set in the UI stays so."""
    if not (when := study.schedule):
        raise UserError(
            f"{study.name} has no schedule. Add one, as in: schedule: {{cron: 0 3 * * *}}"
        )
    if study.name in (*DEMOS, FLOWS["study"].title):
        raise UserError(f"The name '{study.name}' is taken. Give the study another.")
    active = resume or not when.paused
    try:
        cron = Cron(when.cron, timezone=when.timezone, active=active, slug=_SLUG)
    except ValueError as error:
        raise UserError(f"{study.name}: schedule: {first_line(error)}") from None
    with get_client(sync_client=True) as client:
        if not (known := find(client, "study", study.name)):
            # A run that is due while the one before still goes is dropped: the next will catch up.
            drop = ConcurrencyLimitStrategy.CANCEL_NEW
            create(
                flows.study,
                study.name,
                "cpu",
                parameters={"study": reference},
                schedule=cron,
                concurrency_limit=ConcurrencyLimitConfig(limit=1, collision_strategy=drop),
                description=study.description or None,
            )
            return not active

        is_paused = known.paused and not resume
        update = DeploymentUpdate(
            parameters=known.parameters | {"study": reference},
            parameter_openapi_schema=form_of(flows.study).model_dump_for_openapi(),
            description=study.description or known.description,
            paused=is_paused,
        )
        client.update_deployment(known.id, update)
        times = CronSchedule(cron=when.cron, timezone=when.timezone)
        if ours := next((each for each in known.schedules if each.slug == _SLUG), None):
            active = resume or (active and ours.active)
            client.update_deployment_schedule(known.id, ours.id, active=active, schedule=times)
        else:
            new = DeploymentScheduleCreate(schedule=times, active=active, slug=_SLUG)
            client.create_deployment_schedules(known.id, [new])
        return is_paused or not active
