"""Detecting on a user's file. Finished batches wait in the store, as numbers without their texts."""

import io
from collections.abc import Generator
from contextlib import AbstractContextManager
from dataclasses import asdict
from functools import partial
from itertools import count
from pathlib import Path, PurePosixPath
from typing import Any
from zipfile import BadZipFile

import numpy as np
import polars as pl
from pydantic import TypeAdapter

from ...core.detections import Detections
from ...core.errors import UserError
from ...core.hashing import digest
from ...core.read_ahead import read_ahead
from ...corpora import writers
from ...corpora.formats.recognising import candidate_formats
from ...db.connection import advisory_lock
from ...models.output_columns import added_columns, added_table, check_scores, distinct_texts
from ...runs import outputs
from ...workspace import files, store
from ..prediction_table import ID_COLUMN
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
        self._chunk_size = MAX_ROWS_IN_A_CHUNK // self.batch_size * self.batch_size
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
        for number, texts in enumerate(self.file.texts(self.batch_size)):
            name = _batch_name(number * self.batch_size)
            if name in finished:
                continue
            distinct = distinct_texts(texts)
            if distinct:
                yield Batch(None, distinct, partial(self._save_batch, name))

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

        def fill(path: Path) -> None:
            with read_ahead(self._labelled_chunks(prefix), 1) as chunks:
                writers.write(
                    path, output=writers.Output(pl.Schema(columns), chunks, rows.delimiter)
                )

        if destination:
            return outputs.write(destination, "predictions", fill)
        name = f"{files.SCHEME}{PurePosixPath(self.file.source.label).stem}-labelled.csv"
        return outputs.write_new(name, "predictions", fill)

    def predictions_by_id(self) -> Generator[pl.DataFrame]:
        """Yield each row's id and its predictions, in chunks."""
        ids = self.file.ids().alias(ID_COLUMN)
        self.file.check_unchanged()
        size = self._chunk_size
        for number, texts in enumerate(self.file.texts(size)):
            added = self._added_table(number * size, texts)
            yield ids.slice(number * size, size).to_frame().hstack(added)

    def clear(self) -> None:
        """Remove the finished batches from the store."""
        store.remove(self.folder)

    def _labelled_chunks(self, prefix: str) -> Generator[writers.Chunk]:
        """Yield the rows with their predictions appended, in chunks of whole batches."""
        size = self._chunk_size
        chunks = zip(self.file.chunks(size), self.file.texts(size), strict=True)
        for number, (rows, texts) in enumerate(chunks):
            added = self._added_table(number * size, texts)
            if isinstance(rows, pl.DataFrame):
                yield rows.hstack([cells.alias(prefix + cells.name) for cells in added])
            else:
                yield [[*row, *cells] for row, cells in zip(rows, added.rows(), strict=True)]

    def _added_table(self, first_row: int, texts: list[str]) -> pl.DataFrame:
        """Return the added columns for the texts of consecutive batches."""
        batches = []
        text_indices: list[int | None] = []
        detected = 0
        for start in range(0, len(texts), self.batch_size):
            batch_texts = texts[start : start + self.batch_size]
            indices = dict(zip(distinct_texts(batch_texts), count(detected)))
            text_indices += map(indices.get, batch_texts)
            if not indices:
                continue
            detections = self._load_batch(_batch_name(first_row + start))
            if detections is None:
                raise UserError("A batch of predictions was damaged. Run the command again.")
            batches.append(detections)
            detected += len(indices)
        return added_table(batches, text_indices, self.detector.emotions)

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
