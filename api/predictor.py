"""A detector in a program of the user's, without Postgres or Prefect."""

import threading
from collections.abc import Iterable, Iterator, Mapping, Sequence
from numbers import Number
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from ..core.chat import Chat
from ..core.corpus import DetectionTask
from ..core.detections import Detections
from ..core.errors import UserError
from ..core.specs import language_code, validate_spec
from ..corpora.spec import Layout
from ..corpora.text_sample import MIN_SAMPLE_TEXTS, adaptation_sample
from ..corpora.texts import MAX_TEXT_CHARACTERS, TextPreparation
from ..detection.resolution.new_texts import task_for_new_texts
from ..models.base import Context, Detector, DetectorSpec
from ..models.exports.folder import Export
from ..models.grouped import load_grouped
from ..models.machine_defaults import with_machine_defaults
from ..models.output_columns import added_table, check_scores, distinct_texts
from ..models.registry import detector_spec
from ..models.terms import detector_terms
from ..workspace.commercial_use import check_commercial_use
from ..workspace.machine import gpus
from ..workspace.progress import log
from .messages import python_messages

Texts = str | Iterable[Any]
_TEXTS_TO_DETECT_LANGUAGE = 200
_loading = threading.Lock()  # The libraries' lazy imports and caches are not safe across threads.


@python_messages()
def load(
    detector: str | PathLike[str],
    language: str | None = None,
    *,
    emotions: Sequence[str] = (),
    adapt_to: Texts | None = None,
) -> "Predictor":
    """Load an exported folder, or a detector that needs no training.

    Args:
        detector: A folder, a catalog name or a YAML spec, with any changes: `lexicon,threshold=0.5`.
        language: A language code. Without it and an export, each call's texts have to show it.
        emotions: For an LLM or `zero-shot`, the labels to choose from. The default is Plutchik's.
        adapt_to: For `ready`, unlabelled texts like those that it will be given.
    """
    with _loading:
        spec = detector_spec(detector if isinstance(detector, str) else Path(detector))
        spec = with_machine_defaults(spec, spec.uses_gpu and bool(gpus()))
    if spec.needs_training:
        raise UserError(
            f"{spec.name} has to learn first. Export it with `affectbench export {spec.name} "
            "--trained-on CORPUS --output FOLDER`, and load ./FOLDER."
        )
    try:
        language = language and language_code(language)
    except ValueError as error:
        raise UserError(f"language: {error}.") from None
    if emotions and spec.is_fitted_export:
        raise UserError(f"{spec.name} names the emotions that it has learned. Leave out emotions.")
    layout = validate_spec(Layout, {"emotions": emotions}, "load")
    sample = None if adapt_to is None else _adaptation_sample(spec, adapt_to)
    return Predictor(spec, language, layout, sample)


class Predictor:
    """A loaded detector, as `load` returns it.

    Threads may share one. They take turns, as a model already uses all cores.
    """

    def __init__(
        self, spec: DetectorSpec, language: str | None, layout: Layout, sample: list[str] | None
    ) -> None:
        self._spec = spec
        self._layout = layout
        self._sample = sample
        self._models: dict[str, tuple[Detector, tuple[str, ...]]] = {}
        self._lock = threading.Lock()
        self._should_suggest_adapting = spec.adapts and not spec.export and not sample
        self._task = None
        if language or spec.export or sample:
            self._task = task_for_new_texts(spec, None, language, layout, sample or ())
            self._model_for(self._task)

    def __reduce__(self) -> tuple[Any, ...]:
        """Pickle only the arguments, so that another process loads the model for itself."""
        language = self._task.language if self._task else None
        return Predictor, (self._spec, language, self._layout, self._sample)

    def __repr__(self) -> str:
        return f"<affectbench detector {self._spec.name}>"

    @python_messages()
    def predict(self, texts: Texts, *, raw_texts: bool = False) -> pl.DataFrame:
        """Return a row for each text, in order: `text`, and the columns that `affectbench predict` adds.

        Args:
            texts: A string, a list, or a pandas or polars column. A missing value keeps its row.
            raw_texts: Keeps HTML escapes, mojibake and placeholders such as [deleted] as they are.
        """
        given = _text_column(texts)
        cleaned = TextPreparation(raw_texts)(given).fill_null("")
        task = self._task or self._task_from_texts(cleaned)
        cleaned_texts = cleaned.to_list()
        distinct = distinct_texts(cleaned_texts)
        indices = {text: index for index, text in enumerate(distinct)}
        with self._lock:
            detector, emotions = self._model_for(task)
            if self._should_suggest_adapting and len(distinct) >= MIN_SAMPLE_TEXTS:
                self._should_suggest_adapting = False
                log.warning(
                    "%s does better on many texts after load(adapt_to=texts).", self._spec.name
                )
            batches = _detect_batches(detector, distinct, self._spec.batch_size)
            added = added_table(batches, list(map(indices.get, cleaned_texts)), emotions)
        return given.to_frame().hstack(added)

    def _task_from_texts(self, cleaned: pl.Series) -> DetectionTask:
        """Return the task for one call's texts, in the language that the first of them are in."""
        first_texts = cleaned.filter(cleaned != "").head(_TEXTS_TO_DETECT_LANGUAGE).to_list()
        return task_for_new_texts(self._spec, None, None, self._layout, first_texts)

    def _model_for(self, task: DetectionTask) -> tuple[Detector, tuple[str, ...]]:
        """Return the model for a task's language and its emotions, loading it on first use."""
        if task.language not in self._models:
            with _loading:
                self._models[task.language] = _load_model(self._spec, task, self._sample)
        return self._models[task.language]


def _detect_batches(detector: Detector, texts: list[str], batch_size: int) -> Iterator[Detections]:
    """Yield the checked detections of each batch of texts."""
    for start in range(0, len(texts), batch_size):
        detections = detector.detect(texts[start : start + batch_size])
        check_scores(detections)
        yield detections


def _load_model(
    spec: DetectorSpec, task: DetectionTask, sample: list[str] | None
) -> tuple[Detector, tuple[str, ...]]:
    """Load a model, adapted to any sample, and return it with the emotions of its columns."""
    check_commercial_use(spec.name, detector_terms(spec))
    spec.check_machine()
    export = Export.open(spec.export) if spec.export else None
    task = export.task if export and spec.is_fitted_export else task
    sources = task.group_members_among(spec.emotions(task))
    with TemporaryDirectory() as scratch:
        context = Context(task, export.model_folder if export else Path(scratch), _direct_chat)
        if sample:
            spec.adapt(sample, context)
        return load_grouped(spec, context, sources), tuple(sources) or spec.emotions(task)


def _direct_chat(model: Any) -> Chat:
    """Return a chat that stores no answers, since there is no warehouse."""
    from ..models.llm.direct import DirectChat

    return DirectChat(model)


def _adaptation_sample(spec: DetectorSpec, texts: Texts) -> list[str]:
    """Draw the texts to adapt to, as a run on a file or a corpus would."""
    if not spec.adapts or spec.export:
        raise UserError(f"{spec.name} does not adapt to texts. Leave out adapt_to.")
    sample = adaptation_sample(TextPreparation()(_text_column(texts)))
    if len(sample) < MIN_SAMPLE_TEXTS:
        raise UserError(f"adapt_to needs {MIN_SAMPLE_TEXTS} different texts, not {len(sample)}.")
    return sample


def _text_column(texts: Texts) -> pl.Series:
    """Return one text or any one-dimensional collection of them as a column. Refuse the rest."""
    if isinstance(texts, str) or _is_missing(texts):
        texts = [texts]
    is_table = getattr(texts, "ndim", 1) != 1 or isinstance(texts, pl.DataFrame | pl.LazyFrame)
    if is_table or isinstance(texts, Mapping | set | bytes) or not isinstance(texts, Iterable):
        raise UserError(
            f'Give a string, a list, or one column as in frame["text"], not a {type(texts).__name__}.'
        )
    return pl.Series("text", [_as_text(value, row) for row, value in enumerate(texts)], pl.String)


def _is_missing(value: Any) -> bool:
    """Recognise None, NaN, and pandas's NA and NaT (by name, so that pandas is not needed)."""
    is_nan = isinstance(value, Number) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def _as_text(value: Any, row: int) -> str | None:
    """Return a cell as a valid string, or None if it is missing."""
    if _is_missing(value):
        return None
    if not isinstance(value, str | Number):  # A reader may have made a number of the post "2024".
        raise UserError(f"The value at index {row} is a {type(value).__name__}, not a text.")
    text = str(value)
    if len(text) > MAX_TEXT_CHARACTERS:
        raise UserError(f"The text at index {row} is over {MAX_TEXT_CHARACTERS:,} characters.")
    # A truncated post may end in half of an emoji: a lone surrogate, which is no character.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
