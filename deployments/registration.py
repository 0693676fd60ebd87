"""Registering the work pools, and a deployment of each flow, with the Prefect server."""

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
from ..core.flow_registry import FLOWS, USER_FLOWS, FlowEntry
from ..runs.page_paths import HOME_PAGE
from ..runs.pools import internal_deployment_name
from ..studies.spec import study_spec
from .forms import default_parameters, form_schema
from .upgrade import upgrade_deployments

DEMO_STUDIES = {"0. Try the demo": "demo", "Measure 0. Try the demo": "demo-measure"}
"""The built-in studies that have a deployment of their own, by that deployment's name."""
_POOL_DESCRIPTIONS = {
    "cpu": "Everything that needs no GPU. Join with `affectbench worker --pool cpu`.",
    "gpu": "One run at a time on each card. Join with `affectbench worker --pool gpu`.",
}
_PAGE_LINKS = f"See also [your corpora]({HOME_PAGE}), and [your files](/files/)."


def create_deployment(flow: Flow[..., Any], name: str, pool: str, **options: Any) -> None:
    """Create or replace a deployment with our form. `options` go to `RunnerDeployment.from_flow`."""
    deployment = RunnerDeployment.from_flow(
        flow, name, work_pool_name=pool, entrypoint_type=EntrypointType.MODULE_PATH, **options
    )
    deployment._parameter_openapi_schema = form_schema(flow)
    deployment.apply(_sync=True)  # pyright: ignore[reportCallIssue]


def find_deployment(
    client: SyncPrefectClient, flow_name: str, name: str
) -> DeploymentResponse | None:
    """Return a flow's deployment of this name, or None if there is none."""
    try:
        return client.read_deployment_by_name(f"{flow_name}/{name}")
    except ObjectNotFound:
        return None


def register_flows() -> None:
    """Create the pools and the deployments. The defaults and schedules that a user has set stay."""
    with get_client(sync_client=True) as client:
        _create_pools(client)
        upgrade_deployments(client)
        for entry in FLOWS.values():
            for pool in entry.internal_pools:
                _deploy(client, entry, internal_deployment_name(pool), pool)
            if not entry.internal_pools:
                _deploy(client, entry, entry.title, "cpu")
        _deploy_demos(client)


def refresh_forms() -> None:
    """Update the forms, whose lists of corpora go out of date."""
    with get_client(sync_client=True) as client:
        for entry in USER_FLOWS.values():
            existing = find_deployment(client, entry.name, entry.title)
            if existing:
                _update_form(client, existing, getattr(flows, entry.function_name))


def _update_form(
    client: SyncPrefectClient, deployment: DeploymentResponse, flow: Flow[..., Any]
) -> None:
    form = form_schema(flow).model_dump_for_openapi()
    if form != deployment.parameter_openapi_schema:
        client.update_deployment(deployment.id, DeploymentUpdate(parameter_openapi_schema=form))


def _create_pools(client: SyncPrefectClient) -> None:
    for name, description in _POOL_DESCRIPTIONS.items():
        template = ProcessWorker.get_default_base_job_template()
        pool = WorkPoolCreate(
            name=name, type="process", description=description, base_job_template=template
        )
        with suppress(ObjectAlreadyExists):
            client.create_work_pool(pool)


def _deploy(client: SyncPrefectClient, entry: FlowEntry, name: str, pool: str) -> None:
    """Create a flow's deployment, or bring the form of an existing one up to date."""
    flow = getattr(flows, entry.function_name)
    existing = find_deployment(client, entry.name, name)
    if existing:
        _update_form(client, existing, flow)
    elif entry.internal_pools:
        description = "Other runs start it. You need not."
        create_deployment(flow, name, pool, tags=["internal"], description=description)
    else:
        description = f"{entry.summary}\n\n{_PAGE_LINKS}"
        parameters = default_parameters(entry.name)
        create_deployment(flow, name, pool, parameters=parameters, description=description)


def _deploy_demos(client: SyncPrefectClient) -> None:
    for name, study in DEMO_STUDIES.items():
        if not find_deployment(client, "study", name):
            description = study_spec(study).description
            create_deployment(
                flows.study, name, "cpu", parameters={"study": study}, description=description
            )
