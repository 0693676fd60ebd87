"""Checking the options of a draw, and filling in those that default to an earlier draw's."""

import re
from collections.abc import Sequence
from typing import TypeVar

from ..core.codebook import Codebook
from ..core.errors import UserError
from ..core.labels import NEUTRAL, PLUTCHIK, emotion_name, normalize_name
from ..core.options import option
from ..core.wording import format_list
from ..corpora.queries.versions import CorpusVersion
from ..corpora.table import USUAL_ID_NAMES, USUAL_TEXT_NAMES
from .codebooks import read_codebook
from .queries import draws, labels
from .queries.draws import Draw
from .request import AnnotateRequest, DrawRequest, SampleRequest
from .sheets.files import check_sheet_paths
from .sheets.records import stored_spellings

DEFAULT_OVERLAP = 0.2
AnyDrawRequest = TypeVar("AnyDrawRequest", bound=DrawRequest)


def resolve_request(request: AnyDrawRequest, version: CorpusVersion) -> AnyDrawRequest:
    """Return the request with its codebook read, and its emotions, annotators and overlap filled in.

    It also checks that the sheets may be written, so that a mistake shows before a detector runs.

    Raises:
        UserError: The options conflict, or a sheet would overwrite one of the user's files.
    """
    _check_purpose(request, version)
    earlier_draws = draws.without_replaced(draws.load_draws(version.corpus))
    # A top-up is assigned as the last random sample was.
    last_round = _last_random_round(earlier_draws) if request.purpose == "estimate" else []
    annotators = _resolve_annotators(request, version.corpus, last_round, earlier_draws)
    codebook = read_codebook(request.codebook, version.language) if request.codebook else None
    resolved = {
        "annotators": annotators,
        "overlap": _resolve_overlap(request, last_round) if len(annotators) > 1 else None,
        "emotions": _resolve_emotions(request, codebook, version, earlier_draws),
        "codebook": codebook,
    }
    request = request.model_copy(update=resolved)
    if isinstance(request, SampleRequest):
        check_sheet_paths(request)
    return request


def _check_purpose(request: DrawRequest, version: CorpusVersion) -> None:
    if request.purpose != "estimate" and (request.by or request.weight):
        raise UserError(
            f"{option('by' if request.by else 'weight')} is for a random sample. "
            f"Leave it out, or leave out {option('purpose')}."
        )
    if request.purpose in ("estimate", "overlap") and request.detector:
        raise UserError(
            f"A sample for an {request.purpose} is drawn at random. Leave out {option('detector')}."
        )
    if request.only_disputed and (request.purpose != "review" or request.detector):
        raise UserError(
            f"{option('only_disputed', True)} needs {option('purpose', 'review')}, "
            f"and no {option('detector')}."
        )
    if request.purpose == "review" and not version.emotions:
        raise UserError(f"{version.corpus} has no labels to review.")


def _last_random_round(earlier_draws: Sequence[Draw]) -> list[Draw]:
    """Return the draws of the latest random sample: one for each of its annotators."""
    random_draws = [draw for draw in earlier_draws if draw.purpose == "estimate"]
    return [draw for draw in random_draws if draw.round_id == random_draws[-1].round_id]


def _resolve_annotators(
    request: DrawRequest, corpus: str, last_round: Sequence[Draw], earlier_draws: Sequence[Draw]
) -> tuple[str, ...]:
    """Return the annotators' names, spelled as on the corpus's stored sheets."""
    last_names = [draw.annotator for draw in last_round if draw.annotator]
    names = _split_names(request.annotators) or last_names
    for name in names:
        if not name[0].isalnum():
            raise UserError(
                f"An annotator's name starts with a letter or a digit, unlike '{name}'."
            )
    if not names and (request.purpose == "overlap" or isinstance(request, AnnotateRequest)):
        subject = "the overlap" if request.purpose == "overlap" else "the texts"
        example = option("annotators", ["ana", "bia"])
        raise UserError(f"Say who is to label {subject}, as in {example}.")
    if isinstance(request, AnnotateRequest) and len(set(map(normalize_name, names))) < len(names):
        raise UserError("Two of the annotators have one name. Give them names that differ more.")
    if request.overlap is not None and (len(names) < 2 or request.purpose == "overlap"):
        raise UserError(
            f"{option('overlap')} is for new texts that are dealt to two or more "
            f"{option('annotators')}."
        )
    on_page = [draw.annotator for draw in earlier_draws if draw.is_on_page]
    spellings = stored_spellings(names, labels.stored_sheets(corpus), on_page)
    return tuple(spellings[name] for name in names)


def _resolve_overlap(request: DrawRequest, last_round: Sequence[Draw]) -> float:
    if request.overlap is not None:
        return request.overlap
    last_overlaps = (draw.overlap for draw in last_round if draw.overlap is not None)
    return next(last_overlaps, DEFAULT_OVERLAP)


def _resolve_emotions(
    request: DrawRequest,
    codebook: Codebook | None,
    version: CorpusVersion,
    earlier_draws: Sequence[Draw],
) -> tuple[str, ...]:
    """Return the requested emotions, or else the codebook's, or else the inherited or Plutchik's."""
    names = map(emotion_name, _split_names(request.emotions))
    requested = tuple(dict.fromkeys(name for name in names if name))
    if codebook:
        undefined = [emotion for emotion in requested if emotion not in codebook.emotions]
        if undefined:
            raise UserError(f"The codebook has no category {format_list(undefined)}.")
        requested = requested or codebook.emotions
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
            f"Each text of {version.corpus} has one of its labels. Leave out {option('emotions')}, "
            f"and give any codebook exactly these categories: {format_list(version.emotions, 50)}."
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
