"""Labelling a file: its rows in order, with labels and scores added."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from ..core import store
from ..core.corpus import Task
from ..core.corpus_spec import Layout, SourceFile
from ..core.detections import READABLE
from ..core.errors import UserError
from ..core.labels import NEUTRAL, PLUTCHIK, emotion_name
from ..core.languages import likely_language
from ..core.paths import user_path
from ..core.progress import log, progress
from ..core.settings import Settings
from ..corpora import writers
from ..corpora.columns import check_text_lengths, clean_texts, key_columns, text_column
from ..corpora.imported.choosing import LABELS_COLUMN, SCORE_PREFIX, STATUS_COLUMN
from ..corpora.readers import open_rows
from ..models.base import Detector, DetectorSpec, TrainableSpec
from .corpora import find_corpus
from .detectors import bind, load
from .runs import step


@step
def label_file(
    source: SourceFile,
    layout: Layout,
    spec: DetectorSpec,
    trained_on: str | None,
    language: str | None,
    destination: str,
) -> int:
    """Returns the number of rows written."""
    in_store = destination.startswith(store.SCHEME)
    stored_as = destination.removeprefix(store.SCHEME)
    output = Settings().folder("fetched") / stored_as if in_store else user_path(destination)
    writers.check_destination(output, store.local_path(str(source.path)))
    # A first pass finds any bad row before the model has spent time or money.
    rows, total, sample, columns = open_rows(source, key_columns(layout)), 0, [], set()
    for table, _ in rows.chunks():
        columns.add(text := text_column(table, layout))
        check_text_lengths(table, text)
        total += len(table.frame)
        sample = sample or table.frame[text].drop_nulls().head(200).to_list()
    rows.announce()
    text, *others = sorted(columns)
    if others:
        raise UserError(
            f"{source.label} has both '{text}' and '{others[0]}'. Choose: --text-column."
        )

    detector, emotions = ready_detector(spec, trained_on, language, layout, sample)
    rows = open_rows(source, key_columns(layout))
    added = {LABELS_COLUMN: pl.String, STATUS_COLUMN: pl.String}
    added |= {SCORE_PREFIX + emotion: pl.Float64 for emotion in emotions}
    prefix = ""
    while any(prefix + name in rows.columns for name in added):
        prefix += f"{spec.name}_"
    own = rows.schema or dict.fromkeys(rows.columns, pl.String)
    schema = pl.Schema(chain(own.items(), ((prefix + n, kind) for n, kind in added.items())))

    def labelled() -> Iterator[list[list[Any]]]:
        with progress(spec.name, total) as advance:
            for table, values in rows.chunks(min(spec.batch_size, 10_000)):
                texts = clean_texts(table.frame[text]).fill_null("").to_list()
                found = _detected(detector, emotions, texts)
                yield [[*row, *found[own]] for row, own in zip(values, texts, strict=True)]
                advance(len(values))

    writers.write(output, writers.Output(schema, labelled(), rows.delimiter))
    if in_store:
        store.put(output, f"files/{stored_as}")
    return total


def count_rows(source: SourceFile, layout: Layout) -> int:
    return sum(len(values) for _, values in open_rows(source, key_columns(layout)).chunks())


def ready_detector(
    spec: DetectorSpec,
    trained_on: str | None,
    language: str | None,
    layout: Layout,
    sample: list[str],
) -> tuple[Detector, tuple[str, ...]]:
    """A detector for texts that are in no corpus, with the emotions that it names."""
    if isinstance(spec, TrainableSpec) and spec.learns:
        if not (trained_on := trained_on or spec.trained_on):
            raise UserError(f"{spec.name} has to learn first. Add --trained-on CORPUS.")
        spec = spec.model_copy(update={"trained_on": trained_on})
    bound = bind(spec, _task(trained_on, language, layout, sample), None)
    return load(bound), bound.emotions


def _task(corpus: str | None, language: str | None, layout: Layout, sample: list[str]) -> Task:
    if corpus:
        task = find_corpus(corpus).task
        return replace(task, language=language or task.language)
    if not language:
        if not (language := likely_language(sample)):
            raise UserError(
                "The language of these texts is not clear. Add --language, as in pt or en."
            )
        log.info("The texts look like '%s'. Use --language if they are not.", language)
    emotions = tuple(map(emotion_name, layout.emotions)) or PLUTCHIK
    return Task(
        language, emotions, layout.labels == "single", has_neutral=layout.labels != "single"
    )


def _detected(
    detector: Detector, emotions: Sequence[str], texts: list[str]
) -> dict[str, list[Any]]:
    """The cells to add for each text."""
    nothing = [None] * len(emotions)
    cells: dict[str, list[Any]] = {"": [None, "missing", *nothing]}
    if not (distinct := [text for text in dict.fromkeys(texts) if text]):
        return cells
    found = detector.detect(distinct)
    scores = np.round(np.asarray(found.scores, float), 6)
    if not np.isfinite(scores[np.isin(found.statuses(), READABLE)]).all():
        raise UserError(
            "The detector gave a score that is not a finite number. Nothing was written."
        )
    each = zip(distinct, found.statuses(), found.predicted.tolist(), scores.tolist(), strict=True)
    for text, status, flags, row in each:
        names = [emotion for emotion, flag in zip(emotions, flags, strict=True) if flag]
        readable = status in READABLE
        cells[text] = (
            ["|".join(names) or NEUTRAL, status, *row] if readable else [None, status, *nothing]
        )
    return cells
