"""Scoring validated predictions and putting them on the leaderboard."""

from typing import Any

from prefect.events import emit_event
from pydantic_core import to_jsonable_python

from ..core.study_spec import BASELINES
from ..db.changes import significant_drops
from ..db.corpora import Version
from ..db.evaluations import Evaluation
from ..publishing.across_corpora import record_changes
from ..publishing.boards import publish
from ..runtime.prefect_runs import task
from ..runtime.progress import log

DROP_EVENT = "affectbench.score.dropped"


@task("score {version.corpus}")
def score(version: Version, valid: list[Evaluation]) -> None:
    """Publishes these evaluations, and renews the paired tests of their leaderboard."""
    evaluation_ids = [evaluation.id for evaluation in valid]
    publish(version, evaluation_ids)
    record_changes(evaluation_ids)
    for change in significant_drops(evaluation_ids):
        if change["detector"] not in BASELINES:
            _announce_drop(change)


def _announce_drop(change: dict[str, Any]) -> None:
    name = f"{change['detector']} on {change['corpus']}"
    log.warning("%s fell from %.3f to %.3f", name, change["previous_macro_f1"], change["macro_f1"])
    resource = {
        "prefect.resource.id": f"affectbench.result.{change['corpus']}.{change['detector']}",
        "prefect.resource.name": name,
    }
    emit_event(DROP_EVENT, resource, payload=to_jsonable_python(change))
