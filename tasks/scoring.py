"""The task that scores validated predictions and puts them on the leaderboard."""

from typing import Any

from prefect.events import emit_event
from pydantic_core import to_jsonable_python

from ..benchmarking.comparisons import record_changes
from ..benchmarking.leaderboards import publish
from ..benchmarking.queries.changes import significant_drops
from ..core.detections import BASELINES
from ..corpora.queries.versions import CorpusVersion
from ..detection.queries.evaluations import Evaluation
from ..runs.decorators import task
from ..workspace.progress import log

DROP_EVENT = "affectbench.score.dropped"


@task("score {version.corpus}")
def score(version: CorpusVersion, valid: list[Evaluation]) -> None:
    """Publish these evaluations, update their leaderboard's tests, and announce any drops."""
    evaluation_ids = [evaluation.id for evaluation in valid]
    publish(version, evaluation_ids)
    record_changes(evaluation_ids)
    for change in significant_drops(evaluation_ids):
        if change["detector"] not in BASELINES:
            _announce_drop(change)


def _announce_drop(change: dict[str, Any]) -> None:
    """Log a significant drop in macro-F1, and emit a Prefect event for automations."""
    name = f"{change['detector']} on {change['corpus']}"
    log.warning("%s fell from %.3f to %.3f", name, change["previous_macro_f1"], change["macro_f1"])
    resource = {
        "prefect.resource.id": f"affectbench.result.{change['corpus']}.{change['detector']}",
        "prefect.resource.name": name,
    }
    emit_event(DROP_EVENT, resource, payload=to_jsonable_python(change))
