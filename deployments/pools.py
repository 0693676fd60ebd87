"""The work pools, and the deployment of each flow."""

from contextlib import suppress
from typing import Any

from prefect import Flow, get_client
from prefect.client.schemas.actions import DeploymentUpdate, WorkPoolCreate
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.deployments.runner import EntrypointType, RunnerDeployment
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound
from prefect.schedules import Cron
from prefect.workers.process import ProcessWorker

from .. import flows
from ..core.errors import UserError, first_line
from ..core.study_spec import StudySpec
from ..runtime.spec_files import catalog_names, study_spec
from .forms import defaults, with_choices

POOLS = {
    "cpu": "Everything that needs no GPU. Join with `affectbench worker --pool cpu`.",
    "gpu": "One run at a time on each card. Join with `affectbench worker --pool gpu`.",
}
POOLS_OF = {"detect-shards": ["cpu", "gpu"], "study-turn": ["gpu"]}
"""The flows that other flows hand work to. All the others run in the cpu pool."""


def _deploy(flow: Flow[..., Any], name: str, pool: str, **options: Any) -> None:
    deployment = RunnerDeployment.from_flow(
        flow, name, work_pool_name=pool, entrypoint_type=EntrypointType.MODULE_PATH, **options
    )
    with_choices(deployment._parameter_openapi_schema)
    deployment.apply(_sync=True)  # pyright: ignore[reportCallIssue]


def _exists(deployment: str) -> bool:
    with get_client(sync_client=True) as client:
        try:
            client.read_deployment_by_name(deployment)
        except ObjectNotFound:
            return False
    return True


def register() -> None:
    """Safe to repeat. Schedules that a user has added, paused or resumed stay as they are."""
    with get_client(sync_client=True) as client:
        for name, description in POOLS.items():
            template = ProcessWorker.get_default_base_job_template()
            pool = WorkPoolCreate(
                name=name, type="process", description=description, base_job_template=template
            )
            with suppress(ObjectAlreadyExists):
                client.create_work_pool(pool)
    for flow in (getattr(flows, name) for name in flows.__all__):
        for pool in POOLS_OF.get(flow.name, ["cpu"]):
            _deploy_keeping_edits(flow, pool)
    for name in catalog_names("studies"):
        if (study := study_spec(name)).schedule and not _exists(f"study/{name}"):
            schedule(name, study)


def _deploy_keeping_edits(flow: Flow[..., Any], pool: str) -> None:
    if not _exists(f"{flow.name}/{pool}"):
        _deploy(flow, pool, pool, parameters=defaults(flow.name))
        return
    schema = flow.parameters.model_copy(deep=True)
    with_choices(schema)
    with get_client(sync_client=True) as client:
        known = client.read_deployment_by_name(f"{flow.name}/{pool}")
        client.update_deployment(
            known.id, DeploymentUpdate(parameter_openapi_schema=schema.model_dump_for_openapi())
        )


def schedule(reference: str, study: StudySpec) -> None:
    """Makes or replaces the deployment that runs a study on its own schedule."""
    if not (when := study.schedule):
        raise UserError(
            f"{study.name} has no schedule. Add one, as in: schedule: {{cron: 0 3 * * *}}"
        )
    if study.name in POOLS:
        raise UserError(f"'{study.name}' is a work pool's name. Give the study another.")
    try:
        cron = Cron(
            when.cron, timezone=when.timezone, active=not when.paused, slug="from-the-study"
        )
    except ValueError as error:
        raise UserError(f"{study.name}: schedule: {first_line(error)}") from None
    # A run that is due while the one before still goes is dropped: the next will catch up.
    alone = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)
    options = {
        "schedule": cron,
        "concurrency_limit": alone,
        "description": study.description or None,
    }
    _deploy(flows.study, study.name, "cpu", parameters={"study": reference}, **options)
