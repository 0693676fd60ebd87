"""Detecting on a user's file. Finished batches wait in the store, as numbers without their texts."""

import io
from collections.abc import Generator, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any
from zipfile import BadZipFile

import numpy as np
from pydantic import TypeAdapter

from ...core.detections import Detections
from ...core.errors import UserError
from ...core.hashing import digest, file_digest
from ...corpora.columns import key_columns
from ...corpora.formats.recognising import candidates
from ...corpora.readers import open_rows
from ...corpora.readers.rows import Rows
from ...corpora.spec import Layout, SourceFile
from ...corpora.text_sample import sample_of
from ...corpora.texts import TextPreparation
from ...db.connection import exclusive
from ...models.output_columns import check_scores, distinct_texts
from ...workspace import store
from ...workspace.files import local_path
from ..resolution import ResolvedDetector
from .base import Batch, Job

_MOST_ROWS_IN_A_BATCH = 10_000


@dataclass(frozen=True)
class TextsFile:
    """A file that has been read through once, without a fault."""

    source: SourceFile
    layout: Layout
    text_column: str
    rows: int
    content_hash: str

    def open(self) -> Rows:
        return open_rows(self.source, key_columns(self.layout), self.layout.named_columns())

    def check_unchanged(self) -> None:
        if file_digest(local_path(str(self.source.path))) != self.content_hash:
            raise UserError(
                f"{self.source.label} changed while it was labelled. Run the command again."
            )

    def chunks(self, size: int) -> Iterator[tuple[list[Sequence[Any]], list[str]]]:
        """Rows, and their texts."""
        self.check_unchanged()
        prepare = TextPreparation(self.layout.raw_texts)
        for table, values in self.open().chunks(size):
            yield values, prepare(table.frame[self.text_column]).fill_null("").to_list()

    def sample(self) -> list[str]:
        return sample_of(text for _, texts in self.chunks(_MOST_ROWS_IN_A_BATCH) for text in texts)


class FileJob(Job):
    is_private = True

    def __init__(self, detector: ResolvedDetector, file: TextsFile) -> None:
        super().__init__(detector)
        self.file, self.size = file, min(detector.spec.batch_size, _MOST_ROWS_IN_A_BATCH)
        dialect = file.source.model_dump(mode="json", exclude={"path"}, exclude_defaults=True)
        key = [
            detector.identity,
            detector.sources,
            file.content_hash,
            dialect,
            [each.model_dump(mode="json") for each in candidates(file.source.format)],
            file.layout.raw_texts,
            file.layout.named_columns(),
            file.text_column,
            self.size,
        ]
        self.folder = f"labelling/{digest(key)[:32]}"

    def claimed(self) -> AbstractContextManager[object]:
        """A second run would remove the batches that this one has yet to write out."""
        return exclusive(self.folder)

    def _done(self) -> set[str]:
        """The batches that are kept whole. A power cut may leave an empty or a cut one."""
        return {name for name in store.names_in(self.folder) if self._kept(name)}

    def _kept(self, name: str) -> Detections | None:
        try:
            with np.load(io.BytesIO(store.read(f"{self.folder}/{name}"))) as saved:
                return Detections(saved["scores"], saved["predicted"], saved["status"].tolist())
        except (EOFError, ValueError, BadZipFile):
            return None

    def pending_texts(self) -> int:
        done = self._done()
        starts = range(0, self.file.rows, self.size)
        return sum(min(self.size, self.file.rows - at) for at in starts if f"{at}.npz" not in done)

    def order(self) -> dict[str, Any]:
        file = TypeAdapter(TextsFile).dump_python(self.file, mode="json")
        task = asdict(self.detector.task)
        return super().order() | {"file": file, "task": task}

    def _chunks(self) -> Iterator[tuple[str, list[Sequence[Any]], list[str]]]:
        """The name of each batch, its rows and their texts."""
        for number, (values, texts) in enumerate(self.file.chunks(self.size)):
            yield f"{number * self.size}.npz", values, texts

    def batches(self, wait: bool) -> Generator[Batch]:
        done = self._done()
        for name, _, texts in self._chunks():
            if name not in done and (distinct := distinct_texts(texts)):
                yield Batch(None, distinct, partial(self._keep, name))
        self.file.check_unchanged()

    def _keep(self, name: str, found: Detections, seconds: float) -> None:
        scores, content = np.asarray(found.scores, float), io.BytesIO()
        check_scores(found)
        np.savez(content, scores=scores, predicted=found.predicted, status=found.statuses())
        store.write(f"{self.folder}/{name}", content.getvalue())

    def results(self) -> Iterator[tuple[list[Sequence[Any]], list[int | None], Detections | None]]:
        """For each batch: its rows, the place of each row's text in what was found, and that."""
        for name, values, texts in self._chunks():
            places = {text: at for at, text in enumerate(distinct_texts(texts))}
            found = self._kept(name) if places else None
            if places and not found:
                raise UserError("A batch of predictions was damaged. Run the command again.")
            yield values, list(map(places.get, texts)), found

    def clear(self) -> None:
        store.remove(self.folder)
