"""Checking the options of `sample`, and filling in those that default to an earlier draw's."""

import re
from collections.abc import Sequence

from ..core.errors import UserError
from ..core.labels import NEUTRAL, PLUTCHIK, emotion_name
from ..core.options import option
from ..corpora.queries.versions import CorpusVersion
from ..corpora.table import USUAL_ID_NAMES, USUAL_TEXT_NAMES
from .queries import draws, labels
from .queries.draws import Draw
from .request import SampleRequest
from .sheets.files import check_sheet_paths
from .sheets.records import stored_spellings

DEFAULT_OVERLAP = 0.2


def resolve_request(request: SampleRequest, version: CorpusVersion) -> SampleRequest:
    """Return the request with its emotions, annotators and overlap filled in.

    It also checks that the sheets may be written, so that a mistake shows before a detector runs.

    Raises:
        UserError: The options conflict, or a sheet would overwrite one of the user's files.
    """
    _check_purpose(request, version)
    earlier_draws = draws.without_replaced(draws.load_draws(version.corpus))
    # A top-up is assigned as the last random sample was.
    last_round = _last_random_round(earlier_draws) if request.purpose == "estimate" else []
    annotators = _resolve_annotators(request, version.corpus, last_round)
    resolved = {
        "annotators": annotators,
        "overlap": _resolve_overlap(request, last_round) if len(annotators) > 1 else None,
        "emotions": _resolve_emotions(request, version, earlier_draws),
    }
    request = request.model_copy(update=resolved)
    check_sheet_paths(request)
    return request


def _check_purpose(request: SampleRequest, version: CorpusVersion) -> None:
    if request.purpose != "estimate" and request.by:
        raise UserError(
            f"{option('by')} is for a random sample. "
            f"Leave it out, or leave out {option('purpose')}."
        )
    if request.purpose in ("estimate", "overlap") and request.detector:
        raise UserError(
            f"A sample for an {request.purpose} is drawn at random. Leave out {option('detector')}."
        )
    if request.purpose == "review" and not version.emotions:
        raise UserError(f"{version.corpus} has no labels to review.")


def _last_random_round(earlier_draws: Sequence[Draw]) -> list[Draw]:
    """Return the draws of the latest random sample: one for each of its annotators."""
    random_draws = [draw for draw in earlier_draws if draw.purpose == "estimate"]
    return [draw for draw in random_draws if draw.round_id == random_draws[-1].round_id]


def _resolve_annotators(
    request: SampleRequest, corpus: str, last_round: Sequence[Draw]
) -> tuple[str, ...]:
    """Return the annotators' names, spelled as on the corpus's stored sheets."""
    last_names = [draw.annotator for draw in last_round if draw.annotator]
    names = _split_names(request.annotators) or last_names
    for name in names:
        if not name[0].isalnum():
            raise UserError(
                f"An annotator's name starts with a letter or a digit, unlike '{name}'."
            )
    if request.purpose == "overlap" and not names:
        example = option("annotators", ["ana", "bia"])
        raise UserError(f"Say who is to label the overlap, as in {example}.")
    if request.overlap is not None and (len(names) < 2 or request.purpose == "overlap"):
        raise UserError(
            f"{option('overlap')} is for new texts that are dealt to two or more "
            f"{option('annotators')}."
        )
    spellings = stored_spellings(names, labels.stored_sheets(corpus))
    return tuple(spellings[name] for name in names)


def _resolve_overlap(request: SampleRequest, last_round: Sequence[Draw]) -> float:
    if request.overlap is not None:
        return request.overlap
    last_overlaps = (draw.overlap for draw in last_round if draw.overlap is not None)
    return next(last_overlaps, DEFAULT_OVERLAP)


def _resolve_emotions(
    request: SampleRequest, version: CorpusVersion, earlier_draws: Sequence[Draw]
) -> tuple[str, ...]:
    """Return the requested emotions, or else an earlier draw's, the corpus's, or Plutchik's."""
    names = map(emotion_name, _split_names(request.emotions))
    requested = tuple(dict.fromkeys(name for name in names if name))
    if requested:
        _check_emotions(requested, version)
        return requested
    return _inherited_emotions(version, earlier_draws) or PLUTCHIK


def usual_emotions(version: CorpusVersion) -> tuple[str, ...]:
    """Return the emotions that a corpus has been labelled or sampled for, which may be none."""
    return _inherited_emotions(version, draws.without_replaced(draws.load_draws(version.corpus)))


def _inherited_emotions(version: CorpusVersion, earlier_draws: Sequence[Draw]) -> tuple[str, ...]:
    preferred_draws = _last_random_round(earlier_draws) or earlier_draws
    inherited = preferred_draws[-1].emotions if preferred_draws else version.emotions
    return tuple(inherited)


def _check_emotions(emotions: Sequence[str], version: CorpusVersion) -> None:
    if version.single_label and set(emotions) != set(version.emotions):
        raise UserError(
            f"Each text of {version.corpus} has one of its labels. Leave out {option('emotions')}."
        )
    reserved = {*USUAL_ID_NAMES, *USUAL_TEXT_NAMES, "annotator", NEUTRAL} - set(version.emotions)
    for emotion in emotions:
        if emotion in reserved:
            raise UserError(
                f"'{emotion}' cannot be an emotion's column. A neutral text is a row of 0s."
            )


def _split_names(entries: Sequence[str]) -> list[str]:
    """Split entries such as "ana, bia", which a form or a YAML file passes on whole."""
    names = (name.strip() for entry in entries for name in re.split("[,;]", entry))
    return [name for name in names if name]
