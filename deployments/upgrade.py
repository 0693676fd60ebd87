"""The one-time migration of the deployments that earlier releases left in a Prefect server."""

import re
from itertools import count
from typing import Any

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import DeploymentUpdate
from prefect.client.schemas.responses import DeploymentResponse

from .. import flows
from .forms import default_parameters, form_schema

_PAGE_SIZE = 200
_OLD_ENTRY_POINT = re.compile(r"affectbench\.flows\.\w+\.(?P<function>\w+)")
"""It named the flow's module. Now it is `affectbench.flows.NAME`, which no move of a file breaks."""
_DRY_RUN = {"budget": {"dry_run": True}}
DEMO_DEFAULTS: dict[str, dict[str, Any]] = {
    "import-predictions": {
        "file": "catalog://data/demo-guesses.csv",
        "corpus": "demo",
        "detector": "punctuation",
    },
    "predict": {
        "file": "catalog://data/demo-ptbr.csv",
        "detector": "lexicon",
        "output": "store://demo-labelled.csv",
    },
    "sample": {
        "corpus": "demo-posts",
        "size": 180,
        "emotions": ["anger", "fear", "joy"],
        "by": ["date:month"],
        "seed": 1,
        "output": "store://demo-posts-sheet.xlsx",
    },
    "add-labels": {
        "file": "catalog://data/demo-sheet.csv",
        "corpus": "demo-posts",
        "label_origin": "model",
    },
    "distill": {"teacher": "lexicon", "corpus": "demo-posts", "name": "demo-student"},
    "export": {"detector": "tfidf", "trained_on": "demo", "output": "store://demo-tfidf"},
    "translate": {"translation": {"corpus": "demo", "model": "smollm", "to": "en"}} | _DRY_RUN,
    "synthesize": {"synthesis": {"name": "my-news", "model": "smollm"}} | _DRY_RUN,
    "frame": {"request": {"corpus": "demo", "word": "medo", "synonyms": False}},
    "compare-translations": {"corpus_a": "demo", "corpus_b": "demo", "detector": "lexicon"},
}
"""The demo's values, with which the forms used to start. Left in, they would apply to users' data."""


def upgrade_deployments(client: SyncPrefectClient) -> None:
    """Migrate every deployment with an old entry point, also those that a user has made or copied.

    Its name, its schedules and the parameters that the user has set stay as they are.
    """
    for deployment in _all_deployments(client):
        match = _OLD_ENTRY_POINT.fullmatch(deployment.entrypoint or "")
        if not match or match["function"] not in dir(flows):
            continue
        flow = getattr(flows, match["function"])
        changes: dict[str, Any] = {
            "entrypoint": f"affectbench.flows.{match['function']}",
            "parameter_openapi_schema": form_schema(flow).model_dump_for_openapi(),
        }
        # A schedule may rely on the values that it does not override.
        if deployment.parameters == DEMO_DEFAULTS.get(flow.name) and not deployment.schedules:
            changes["parameters"] = default_parameters(flow.name)
        client.update_deployment(deployment.id, DeploymentUpdate(**changes))


def _all_deployments(client: SyncPrefectClient) -> list[DeploymentResponse]:
    deployments = []
    for offset in count(step=_PAGE_SIZE):
        page = client.read_deployments(limit=_PAGE_SIZE, offset=offset)
        deployments += page
        if len(page) < _PAGE_SIZE:
            break
    return deployments
