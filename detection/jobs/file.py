"""Detecting on a user's file. Finished batches wait in the store, as numbers without their texts."""

import io
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import BadZipFile

import numpy as np
import polars as pl
from pydantic import TypeAdapter

from ...core.detections import Detections
from ...core.errors import UserError
from ...core.hashing import digest
from ...corpora import writers
from ...corpora.formats.recognising import candidate_formats
from ...db.connection import advisory_lock
from ...models.output_columns import added_cells, added_columns, check_scores, distinct_texts
from ...runs import outputs
from ...workspace import files, store
from ..resolution.resolved import ResolvedDetector
from ..texts_file import MAX_ROWS_IN_A_CHUNK, TextsFile
from .base import Batch, Job


class FileJob(Job):
    """Detects the texts of a file, and writes its rows out with the predictions added."""

    is_private = True

    def __init__(self, detector: ResolvedDetector, file: TextsFile) -> None:
        super().__init__(detector)
        self.file = file
        self.batch_size = min(detector.spec.batch_size, MAX_ROWS_IN_A_CHUNK)
        dialect = file.source.model_dump(mode="json", exclude={"path"}, exclude_defaults=True)
        # All that decides what a batch holds, so that only the same job resumes from it.
        key = [
            detector.identity,
            detector.group_sources,
            file.content_hash,
            dialect,
            [
                candidate.model_dump(mode="json")
                for candidate in candidate_formats(file.source.format)
            ],
            file.layout.raw_texts,
            file.layout.named_columns(),
            file.text_column,
            self.batch_size,
        ]
        self.folder = f"labelling/{digest(key)[:32]}"
        self._verified: set[str] = set()

    def locked(self) -> AbstractContextManager[object]:
        """Hold the job's lock. A second run would remove batches that this one still needs."""
        return advisory_lock(self.folder)

    def pending_texts(self) -> int:
        """Count the rows of the batches that are not finished."""
        finished = self._finished_batches()
        return sum(
            min(self.batch_size, self.file.rows - start)
            for start in range(0, self.file.rows, self.batch_size)
            if _batch_name(start) not in finished
        )

    def describe(self) -> dict[str, Any]:
        """Add the file and the task to the job's description."""
        file = TypeAdapter(TextsFile).dump_python(self.file, mode="json")
        return super().describe() | {"file": file, "task": asdict(self.detector.task)}

    def batches(self, wait: bool) -> Generator[Batch]:
        """Yield the distinct texts of each batch that is not finished."""
        finished = self._finished_batches()
        for name, _, texts in self._chunks():
            if name in finished:
                continue
            distinct = distinct_texts(texts)
            if distinct:
                yield Batch(None, distinct, partial(self._save_batch, name))
        self.file.check_unchanged()

    def write_output(self, destination: str | None) -> Path:
        """Write the file's rows in order, with labels and scores added, and return the path.

        Without a destination, it writes a new file in the store, named after the input.
        """
        rows = self.file.open()
        added = added_columns(self.detector.emotions)
        prefix = ""
        while any(prefix + name in rows.columns for name in added):
            prefix += f"{self.name}_"
        columns = [(name, rows.schema.get(name, pl.String)) for name in dict.fromkeys(rows.columns)]
        columns += [(prefix + name, dtype) for name, dtype in added.items()]

        output = writers.Output(pl.Schema(columns), self._labelled_rows(), rows.delimiter)
        fill = partial(writers.write, output=output)
        if destination:
            return outputs.write(destination, "predictions", fill)
        name = f"{files.SCHEME}{PurePosixPath(self.file.source.label).stem}-labelled.csv"
        return outputs.write_new(name, "predictions", fill)

    def clear(self) -> None:
        """Remove the finished batches from the store."""
        store.remove(self.folder)

    def _chunks(self) -> Iterator[tuple[str, list[Sequence[Any]], list[str]]]:
        """Yield the name of each batch, its rows and their texts."""
        for number, (rows, texts) in enumerate(self.file.chunks(self.batch_size)):
            yield _batch_name(number * self.batch_size), rows, texts

    def _labelled_rows(self) -> Iterator[list[list[Any]]]:
        """Yield the rows of each batch, with the cells of their predictions appended."""
        emotions = self.detector.emotions
        for name, rows, texts in self._chunks():
            indices = {text: index for index, text in enumerate(distinct_texts(texts))}
            detections = self._load_batch(name) if indices else None
            if indices and detections is None:
                raise UserError("A batch of predictions was damaged. Run the command again.")
            added = added_cells(detections, list(map(indices.get, texts)), emotions)
            yield [[*row, *cells] for row, cells in zip(rows, added, strict=True)]

    def _finished_batches(self) -> set[str]:
        """Return the names of the stored batches that are whole.

        A power cut may leave an empty or a truncated file, so each is loaded once to check it. No
        one rewrites a whole batch while the job is locked, and writing the output checks it again.
        """
        stored = set(store.names_in(self.folder))
        for name in stored - self._verified:
            if self._load_batch(name) is not None:
                self._verified.add(name)
        return stored & self._verified

    def _load_batch(self, name: str) -> Detections | None:
        """Return a stored batch's detections, or None if its file is damaged."""
        try:
            with np.load(io.BytesIO(store.read(f"{self.folder}/{name}"))) as saved:
                return Detections(saved["scores"], saved["predicted"], saved["status"].tolist())
        except (EOFError, ValueError, BadZipFile):
            return None

    def _save_batch(self, name: str, detections: Detections, seconds: float) -> None:
        scores = np.asarray(detections.scores, float)
        check_scores(detections)
        content = io.BytesIO()
        np.savez(
            content, scores=scores, predicted=detections.predicted, status=detections.statuses()
        )
        store.write(f"{self.folder}/{name}", content.getvalue())


def _batch_name(first_row: int) -> str:
    return f"{first_row}.npz"
