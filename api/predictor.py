"""A detector in a program of the user's, without Postgres or Prefect."""

import threading
from collections.abc import Iterable, Mapping, Sequence
from numbers import Number
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from ..core.chat import Chat
from ..core.corpus import DetectionTask
from ..core.errors import UserError
from ..core.specs import language_code, validate_spec
from ..corpora.spec import Layout
from ..corpora.text_sample import LEAST_SAMPLE_TEXTS, sample_of
from ..corpora.texts import MAX_TEXT_CHARACTERS, TextPreparation
from ..detection.new_texts import task_for_new_texts
from ..models.base import Context, Detector, DetectorSpec
from ..models.exports.folder import Export
from ..models.grouped import load_grouped
from ..models.output_columns import added_cells, added_columns, check_scores, distinct_texts
from ..models.registry import detector_spec
from ..models.settling import settled
from ..workspace.machine import gpus
from ..workspace.progress import log
from .messages import python_messages

Texts = str | Iterable[Any]
_loading = threading.Lock()  # The libraries' lazy imports and caches are not safe across threads.


@python_messages()
def load(
    detector: str | PathLike[str],
    language: str | None = None,
    *,
    emotions: Sequence[str] = (),
    adapt_to: Texts | None = None,
) -> "Predictor":
    """Loads an exported folder, or a detector that needs no training.

    Args:
        detector: A folder, a catalog name or a YAML spec, with any changes: `lexicon,threshold=0.5`.
        language: A language code. Without it and an export, each call's texts have to show it.
        emotions: For an LLM or `zero-shot`, the labels to choose from. The default is Plutchik's.
        adapt_to: For `ready`, unlabelled texts like those that it will be given.
    """
    with _loading:
        spec = detector_spec(detector if isinstance(detector, str) else Path(detector))
        spec = settled(spec, spec.uses_gpu and bool(gpus()))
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
    return Predictor(spec, language, layout, None if adapt_to is None else _sample(spec, adapt_to))


class Predictor:
    """Threads may share one. They take turns, as a model already uses all cores."""

    def __init__(
        self, spec: DetectorSpec, language: str | None, layout: Layout, sample: list[str] | None
    ) -> None:
        self._spec, self._layout, self._sample = spec, layout, sample
        self._loaded: dict[str, tuple[Detector, tuple[str, ...]]] = {}
        self._lock = threading.Lock()
        self._is_unadapted = spec.adapts and not spec.export and not sample
        self._task = None
        if language or spec.export or sample:
            self._task = task_for_new_texts(spec, None, language, layout, sample or ())
            self._for(self._task)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process loads the model for itself."""
        return Predictor, (
            self._spec,
            self._task and self._task.language,
            self._layout,
            self._sample,
        )

    def __repr__(self) -> str:
        return f"<affectbench detector {self._spec.name}>"

    @python_messages()
    def predict(self, texts: Texts, *, raw_texts: bool = False) -> pl.DataFrame:
        """A row for each text, in order: `text`, and the columns that the command `predict` adds.

        Args:
            texts: A string, a list, or a pandas or polars column. A missing value keeps its row.
            raw_texts: Keeps HTML escapes, mojibake and placeholders such as [deleted] as they are.
        """
        given = _column(texts)
        cleaned = TextPreparation(raw_texts)(given).fill_null("")
        task = self._task or task_for_new_texts(
            self._spec, None, None, self._layout, cleaned.filter(cleaned != "").head(200).to_list()
        )
        distinct = distinct_texts(cleaned)
        with self._lock:
            detector, emotions = self._for(task)
            if self._is_unadapted and len(distinct) >= LEAST_SAMPLE_TEXTS:
                self._is_unadapted = False
                log.warning(
                    "%s does better on many texts after load(adapt_to=texts).", self._spec.name
                )
            rows: dict[str, list[Any]] = {"": added_cells(None, [None], emotions)[0]}
            for start in range(0, len(distinct), size := self._spec.batch_size):
                batch = distinct[start : start + size]
                check_scores(found := detector.detect(batch))
                rows |= zip(batch, added_cells(found, range(len(batch)), emotions), strict=True)
        added = pl.DataFrame(
            [rows[text] for text in cleaned], added_columns(emotions), orient="row"
        )
        return given.to_frame().hstack(added)

    def _for(self, task: DetectionTask) -> tuple[Detector, tuple[str, ...]]:
        if task.language not in self._loaded:
            with _loading:
                self._loaded[task.language] = _loaded(self._spec, task, self._sample)
        return self._loaded[task.language]


def _loaded(
    spec: DetectorSpec, task: DetectionTask, sample: list[str] | None
) -> tuple[Detector, tuple[str, ...]]:
    """With the emotions of its columns."""
    spec.check_machine()
    export = Export.open(spec.export) if spec.export else None
    task = export.task if export and spec.is_fitted_export else task
    sources = task.sources(spec.emotions(task))
    with TemporaryDirectory() as scratch:
        context = Context(task, export.model_folder if export else Path(scratch), _chat)
        if sample:
            spec.adapt(sample, context)
        return load_grouped(spec, context, sources), tuple(sources) or spec.emotions(task)


def _chat(model: Any) -> Chat:
    from ..models.llm.direct import DirectChat

    return DirectChat(model)


def _sample(spec: DetectorSpec, texts: Texts) -> list[str]:
    if not spec.adapts or spec.export:
        raise UserError(f"{spec.name} does not adapt to texts. Leave out adapt_to.")
    if len(sample := sample_of(TextPreparation()(_column(texts)))) < LEAST_SAMPLE_TEXTS:
        raise UserError(f"adapt_to needs {LEAST_SAMPLE_TEXTS} different texts, not {len(sample)}.")
    return sample


def _column(texts: Texts) -> pl.Series:
    if isinstance(texts, str) or _is_missing(texts):
        texts = [texts]
    is_table = getattr(texts, "ndim", 1) != 1 or isinstance(texts, pl.DataFrame | pl.LazyFrame)
    if is_table or isinstance(texts, Mapping | set | bytes) or not isinstance(texts, Iterable):
        raise UserError(
            f'Give a string, a list, or one column as in frame["text"], not a {type(texts).__name__}.'
        )
    return pl.Series("text", [_text(value, row) for row, value in enumerate(texts)], pl.String)


def _is_missing(value: Any) -> bool:
    """None, NaN, or pandas's NA and NaT, which are known by name so that pandas is not needed."""
    is_nan = isinstance(value, Number) and value != value
    return value is None or is_nan or type(value).__name__ in ("NAType", "NaTType")


def _text(value: Any, row: int) -> str | None:
    if _is_missing(value):
        return None
    if not isinstance(value, str | Number):  # A reader may have made a number of the post "2024".
        raise UserError(f"The value at index {row} is a {type(value).__name__}, not a text.")
    if len(text := str(value)) > MAX_TEXT_CHARACTERS:
        raise UserError(f"The text at index {row} is over {MAX_TEXT_CHARACTERS:,} characters.")
    # Half of an emoji, as a cut tweet may end in, is no character.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
