"""The work pools, and the deployment of each flow."""

from contextlib import suppress
from typing import Any

from prefect import Flow, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentUpdate, WorkPoolCreate
from prefect.client.schemas.filters import DeploymentFilter, DeploymentFilterId
from prefect.client.schemas.responses import DeploymentResponse
from prefect.deployments.runner import EntrypointType, RunnerDeployment
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound
from prefect.workers.process import ProcessWorker

from .. import flows
from ..runs.pools import internal_name
from ..studies.spec import study_spec
from .forms import DEMOS, FILES_LINK, TITLES, defaults, form_of
from .released_defaults import RELEASED_DEFAULTS

POOLS = {
    "cpu": "Everything that needs no GPU. Join with `affectbench worker --pool cpu`.",
    "gpu": "One run at a time on each card. Join with `affectbench worker --pool gpu`.",
}
_INTERNAL = {"detect-shards": ["cpu", "gpu"], "study-turn": ["gpu"]}
"""The flows that other flows hand work to. All the others run in the cpu pool."""


def create(flow: Flow[..., Any], name: str, pool: str, **options: Any) -> None:
    deployment = RunnerDeployment.from_flow(
        flow, name, work_pool_name=pool, entrypoint_type=EntrypointType.MODULE_PATH, **options
    )
    deployment._parameter_openapi_schema = form_of(flow)
    deployment.apply(_sync=True)  # pyright: ignore[reportCallIssue]


def find(client: SyncPrefectClient, flow: str, name: str) -> DeploymentResponse | None:
    try:
        return client.read_deployment_by_name(f"{flow}/{name}")
    except ObjectNotFound:
        return None


def register_flows() -> None:
    """Safe to repeat. The defaults and the schedules that a user has given a deployment stay."""
    with get_client(sync_client=True) as client:
        for name, description in POOLS.items():
            template = ProcessWorker.get_default_base_job_template()
            pool = WorkPoolCreate(
                name=name, type="process", description=description, base_job_template=template
            )
            with suppress(ObjectAlreadyExists):
                client.create_work_pool(pool)
        for flow in (getattr(flows, name) for name in flows.__all__):
            names = {internal_name(pool): pool for pool in _INTERNAL.get(flow.name, ())}
            for name, pool in (names or {TITLES[flow.name]: "cpu"}).items():
                _deploy(client, flow, name, pool)
            _remove_unused_pool_names(client, flow)
        for name, study in DEMOS.items():
            if not find(client, "study", name):
                about = study_spec(study).description
                create(flows.study, name, "cpu", parameters={"study": study}, description=about)


def _deploy(client: SyncPrefectClient, flow: Flow[..., Any], name: str, pool: str) -> None:
    if known := find(client, flow.name, name):
        changes: dict[str, Any] = {
            "parameter_openapi_schema": form_of(flow).model_dump_for_openapi()
        }
        # A schedule may rely on the values that it does not override.
        if known.parameters == RELEASED_DEFAULTS.get(flow.name) and not known.schedules:
            changes["parameters"] = defaults(flow.name)
        client.update_deployment(known.id, DeploymentUpdate(**changes))
    elif flow.name in _INTERNAL:
        create(
            flow, name, pool, tags=["internal"], description="Other runs start it. You need not."
        )
    else:
        about = f"{(flow.description or '').splitlines()[0]}\n\n{FILES_LINK}"
        create(flow, name, pool, parameters=defaults(flow.name), description=about)


def _remove_unused_pool_names(client: SyncPrefectClient, flow: Flow[..., Any]) -> None:
    """Release 0.1 named deployments after their pools. Those that hold a user's work stay."""
    for old in filter(None, (find(client, flow.name, pool) for pool in POOLS)):
        own = DeploymentFilter(id=DeploymentFilterId(any_=[old.id]))
        runs = client.read_flow_runs(deployment_filter=own)
        is_used = (
            old.schedules
            or old.parameters != RELEASED_DEFAULTS.get(flow.name, {})
            or any(run.state and not run.state.is_final() for run in runs)
            or any(str(old.id) in each.model_dump_json() for each in client.read_automations())
        )
        if not is_used:
            client.delete_deployment(old.id)
