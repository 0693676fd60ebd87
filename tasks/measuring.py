"""Correcting a detector's counts with the labels, and saying when a share has moved."""

from collections.abc import Sequence

from prefect.events import emit_event

from ..core.measuring import DateOrder, Measured
from ..db.corpora import Version
from ..db.evaluations import Evaluation
from ..db.population import found_by, population_of
from ..db.shares import is_imported
from ..jobs.runs import Run
from ..jobs.variants import specs_used
from ..models.base import DetectorSpec
from ..models.llm.model import LanguageModel
from ..publishing.breakdowns import Breakdown, breakdowns_of
from ..publishing.caveats import caveats
from ..publishing.evidence import Support
from ..publishing.favouring import by_merit
from ..publishing.measurements import publish_shares
from ..publishing.share_summary import sections
from ..runtime.prefect_runs import task
from ..runtime.progress import log

MOVE_EVENT = "affectbench.share.moved"


@task("group the texts of {version.corpus}")
def group_texts(version: Version, by: Sequence[str], dates: DateOrder | None) -> list[Breakdown]:
    return breakdowns_of(version, by, dates)


@task("choose a detector for {version.corpus}")
def favour(version: Version, must_learn: bool) -> DetectorSpec | Evaluation | None:
    """An import has no spec. An LLM that would need more requests has to be asked for by name."""
    specs = specs_used(version.corpus)
    for evaluation, merit in by_merit(version):
        name, spec = evaluation.detector, specs.get(evaluation.detector)
        if must_learn and not (spec and spec.needs_training):
            continue
        is_done = len(evaluation.sample) == version.texts
        if is_imported(evaluation) or (is_done and not must_learn):
            chosen = evaluation
        elif spec and not isinstance(spec, LanguageModel):
            chosen = spec
        else:
            log.warning("The labels favour %s. To run it on all texts, name it: --detector.", name)
            continue
        log.info("The labels favour %s, whose scores explain %.0f%% of them", name, 100 * merit)
        return chosen
    return None


@task("correct the shares of {evaluation.detector}")
def correct_shares(
    version: Version,
    evaluation: Evaluation,
    breakdowns: Sequence[Breakdown],
    random_labels: bool,
    dates: DateOrder | None,
    run: Run,
) -> Measured:
    support = Support(population_of(version), evaluation, random_labels)
    breakdowns = [Breakdown.whole(version), *breakdowns]
    published = publish_shares(support, found_by(evaluation, version.emotions), breakdowns, run.id)
    notes = caveats(support, breakdowns, published.measurement_ids, dates)
    return Measured(
        version.corpus, evaluation.detector, published.measurement_ids, notes, published.moves
    )


@task("announce what moved in {measured.corpus}")
def announce_moves(measured: Measured) -> None:
    for move in measured.moves:
        name = f"{move['emotion']} in {move['corpus']}" + (
            f", {move['value']}" if move["value"] else ""
        )
        before, now = (f"{move[key]:.1%}" for key in ("previous_share", "share"))
        is_period = move["value"] != move["previous_value"]
        old, new = (
            (move["previous_value"], "it") if is_period else ("the earlier texts", "the new ones")
        )
        log.warning("The share of %s moved: %s in %s, and %s in %s", name, before, old, now, new)
        resource = {
            "prefect.resource.id": f"affectbench.share.{move['corpus']}.{move['emotion']}",
            "prefect.resource.name": name,
        }
        emit_event(MOVE_EVENT, resource, payload=move)


@task("show the shares of {measured.corpus}")
def show_shares(measured: Measured, run: Run) -> None:
    for section in sections(measured):
        run.summary.add(section.title, rows=section.rows)
        run.summary.add(section.title, *section.notes)
