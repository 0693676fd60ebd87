"""Correcting a detector's counts with the labels, and saying when a share has moved."""

from collections.abc import Sequence

from prefect.events import emit_event

from ..annotation.queries.population import load_population, stored_predictions
from ..core.requests import DateOrder
from ..corpora.breakdowns import Breakdown, build_breakdowns
from ..corpora.queries.versions import CorpusVersion
from ..detection.queries.evaluations import Evaluation, is_imported
from ..detection.references import specs_used
from ..measurement.caveats import caveats
from ..measurement.detector_selection import rank_detectors
from ..measurement.estimation import publish_shares
from ..measurement.result import MeasureResult
from ..measurement.sampling_design import SamplingDesign
from ..models.base import DetectorSpec
from ..models.llm.model import LanguageModel
from ..report.share_summary import sections
from ..runs.decorators import task
from ..runs.run import Run
from ..workspace.progress import log

MOVE_EVENT = "affectbench.share.moved"


@task("group the texts of {version.corpus}")
def group_texts(
    version: CorpusVersion, by: Sequence[str], dates: DateOrder | None
) -> list[Breakdown]:
    return build_breakdowns(version, by, dates)


@task("choose a detector for {version.corpus}")
def select_detector(version: CorpusVersion, must_learn: bool) -> DetectorSpec | Evaluation | None:
    """An import has no spec. An LLM that would need more requests has to be asked for by name."""
    specs = specs_used(version.corpus)
    for evaluation, merit in rank_detectors(version):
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
    version: CorpusVersion,
    evaluation: Evaluation,
    breakdowns: Sequence[Breakdown],
    random_labels: bool,
    dates: DateOrder | None,
    run: Run,
) -> MeasureResult:
    support = SamplingDesign(load_population(version), evaluation, random_labels)
    breakdowns = [Breakdown.whole(version), *breakdowns]
    published = publish_shares(
        support, stored_predictions(evaluation, version.emotions), breakdowns, run.id
    )
    notes = caveats(support, breakdowns, published.measurement_ids, dates)
    return MeasureResult(
        version.corpus, evaluation.detector, published.measurement_ids, notes, published.moves
    )


@task("announce what moved in {measured.corpus}")
def announce_moves(measured: MeasureResult) -> None:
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
def show_shares(measured: MeasureResult, run: Run) -> None:
    for section in sections(measured):
        run.summary.add(section.title, rows=section.rows)
        run.summary.add(section.title, *section.notes)
