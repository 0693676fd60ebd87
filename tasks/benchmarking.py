"""Tasks that group emotions, import predictions, and score and compare evaluations."""

from typing import Any

from prefect.events import emit_event
from pydantic_core import to_jsonable_python

from ..benchmarking.comparisons import compare_translations, record_changes
from ..benchmarking.groupings import Grouping, store_grouped_corpus
from ..benchmarking.imported.storing import import_predictions
from ..benchmarking.leaderboards import publish
from ..benchmarking.queries.changes import significant_drops
from ..benchmarking.statistics.differences import Difference
from ..core.detections import BASELINES
from ..corpora.queries.versions import CorpusVersion
from ..corpora.spec import Layout, MatchBy, SourceFile
from ..detection.queries.evaluations import Evaluation
from ..runs.decorators import task
from ..runs.run import current_run_id
from ..workspace.progress import log

DROP_EVENT = "affectbench.score.dropped"


@task("group {version.corpus} by {grouping.name}")
def group_emotions(version: CorpusVersion, grouping: Grouping) -> CorpusVersion:
    """Store a copy of the corpus whose labels are the grouping's classes, and return it."""
    return store_grouped_corpus(version, grouping, current_run_id())


@task("import {name}")
def import_prediction_file(
    source: SourceFile,
    layout: Layout,
    threshold: float | None,
    match_by: MatchBy,
    version: CorpusVersion,
    name: str,
    declared_versions: list[int] | None,
) -> Evaluation:
    """Store a file's predictions as those of the detector `name`, and return their evaluation."""
    return import_predictions(
        source,
        layout,
        threshold=threshold,
        match_by=match_by,
        version=version,
        name=name,
        declared_versions=declared_versions,
        run_id=current_run_id(),
    )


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


@task("compare item by item")
def compare_evaluations(evaluation_a: int, evaluation_b: int) -> tuple[int, list[Difference]]:
    """Test A minus B on the items that both share, and return their number and the differences."""
    return compare_translations(evaluation_a, evaluation_b)
