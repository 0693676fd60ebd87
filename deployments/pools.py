"""The work pools, and the deployment of each flow."""

from contextlib import suppress
from typing import Any

from prefect import Flow, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentUpdate, WorkPoolCreate
from prefect.client.schemas.responses import DeploymentResponse
from prefect.deployments.runner import EntrypointType, RunnerDeployment
from prefect.exceptions import ObjectAlreadyExists, ObjectNotFound
from prefect.workers.process import ProcessWorker

from .. import flows
from ..core.flow_registry import FLOWS, FlowEntry
from ..runs.pools import internal_name
from ..studies.spec import study_spec
from .forms import DEMOS, FILES_LINK, defaults, form_of
from .upgrade import upgrade_deployments

POOLS = {
    "cpu": "Everything that needs no GPU. Join with `affectbench worker --pool cpu`.",
    "gpu": "One run at a time on each card. Join with `affectbench worker --pool gpu`.",
}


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
    """Create the pools and the deployments. The defaults and schedules that a user has set stay."""
    with get_client(sync_client=True) as client:
        for name, description in POOLS.items():
            template = ProcessWorker.get_default_base_job_template()
            pool = WorkPoolCreate(
                name=name, type="process", description=description, base_job_template=template
            )
            with suppress(ObjectAlreadyExists):
                client.create_work_pool(pool)
        upgrade_deployments(client)
        for entry in FLOWS.values():
            for pool in entry.internal_pools:
                _deploy(client, entry, internal_name(pool), pool)
            if not entry.internal_pools:
                _deploy(client, entry, entry.title, "cpu")
        for name, study in DEMOS.items():
            if not find(client, "study", name):
                about = study_spec(study).description
                create(flows.study, name, "cpu", parameters={"study": study}, description=about)


def _deploy(client: SyncPrefectClient, entry: FlowEntry, name: str, pool: str) -> None:
    """Create a flow's deployment, or bring the form of an existing one up to date."""
    flow = getattr(flows, entry.function_name)
    existing = find(client, entry.name, name)
    if existing:
        form = form_of(flow).model_dump_for_openapi()
        client.update_deployment(existing.id, DeploymentUpdate(parameter_openapi_schema=form))
    elif entry.internal_pools:
        about = "Other runs start it. You need not."
        create(flow, name, pool, tags=["internal"], description=about)
    else:
        about = f"{entry.summary}\n\n{FILES_LINK}"
        create(flow, name, pool, parameters=defaults(entry.name), description=about)
