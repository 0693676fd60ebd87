"""The alert about a batch that has drifted, and the sample whose labels can confirm it."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row

from ..annotation.drawing import draw_top_up
from ..annotation.request import SampleRequest
from ..annotation.sample_options import usual_emotions
from ..core.drift_options import DriftOptions
from ..core.errors import UserError, first_line
from ..core.labels import NEUTRAL
from ..core.wording import slug
from ..corpora.languages import language_name
from ..corpora.queries.versions import CorpusVersion
from ..detection.queries.evaluations import Evaluation
from ..detection.queries.predictions import detector_emotions
from ..runs.run import Run
from ..workspace import files
from . import queries
from .batches import are_new
from .queries import Batch

DRIFT_EVENT = "affectbench.batch.drifted"


def due_batches(version: CorpusVersion) -> list[Batch]:
    """Return the corpus's batches whose alert has yet to be raised, also by a run that was killed."""
    return [batch for batch in queries.batches_of(version.corpus_id) if batch.alert == "due"]


def prepare_alert(
    batch: Batch, version: CorpusVersion, evaluation: Evaluation, options: DriftOptions, run: Run
) -> dict[str, Any]:
    """Draw a batch's top-up sample, and return its event's payload. Webhooks depend on its keys."""
    changes = queries.moved_features(batch)
    sheets, advice = batch.sheets, "Only labels can say whether a share has changed."
    if options.top_up and not sheets:
        try:
            sheets = _draw_sheets(batch, version, evaluation, changes, options, run)
        except UserError as error:  # The alert matters more than its sheet.
            advice += f" No sample could be drawn: {first_line(error)}"
    if sheets:
        advice += f" Fill in {' and '.join(sheets)}, and then run add-labels and measure."
    sentences = [_describe(change, version.language) for change in changes]
    opening = f"The new texts of {version.corpus}, at version {batch.version}, differ from the earlier ones."
    return {
        "text": " ".join([opening, *sentences, advice]),
        "corpus": version.corpus,
        "version": batch.version,
        "changes": [
            {
                "detector": change.detector,
                "feature": change.feature,
                "emotion": change.emotion or None,
                "mean": change.mean,
                "earlier_mean": change.earlier_mean,
            }
            for change in changes
        ],
        "sheets": sheets,
    }


def _describe(change: Row[Any], language: str) -> str:
    verb = "rose" if change.direction > 0 else "fell"
    if change.feature == "score":
        subject, style = f"The mean score that {change.detector} gives for {change.emotion}", ".3f"
    elif change.feature == "length":
        subject, style = "The typical number of words", ".1f"
    else:
        subject, style = f"The fraction of words that are in {language_name(language)}", ".2f"
    return f"{subject} {verb} from {change.earlier_mean:{style}} to {change.mean:{style}}."


def _draw_sheets(
    batch: Batch,
    version: CorpusVersion,
    evaluation: Evaluation,
    changes: Sequence[Row[Any]],
    options: DriftOptions,
    run: Run,
) -> list[str]:
    """Draw from the batch and from the one before, and return the sheets' locations, if any."""
    earlier_ids = [
        None,
        *(each.version_id for each in queries.batches_of(version.corpus_id) if each.id < batch.id),
    ]
    in_batch = are_new(version, earlier_ids[-1])
    in_previous = are_new(version, earlier_ids[-2]) & ~in_batch

    emotions = usual_emotions(version) or detector_emotions(evaluation.detector_id)
    if not version.single_label:
        moved = [change.emotion for change in changes if change.emotion]
        emotions = [name for name in dict.fromkeys([*emotions, *moved]) if name != NEUTRAL]
    folder = f"{options.top_up_folder.rstrip('/')}/" if options.top_up_folder else files.SCHEME
    request = SampleRequest(
        corpus=version.corpus,
        size=options.top_up,
        output=f"{folder}{slug(version.corpus)}-top-up-{batch.version}.xlsx",
        emotions=tuple(emotions),
    )
    sheets = draw_top_up(request, version, in_batch, in_previous, run)
    queries.update_batch(batch, sheets=sheets)
    return sheets
