"""What a corpus already has of draws, sheets and answers, read once for all the sheets of a run."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import cache, cached_property

import polars as pl

from ...corpora.queries.added_labels import label_history
from ...corpora.queries.versions import deleted_digests
from ...workspace import files
from ..queries import draws, labels
from .matching import TextIndex
from .records import StoredSheet


class AnnotationHistory:
    """A corpus's draws, sheets and answers. Hold the corpus's lock, which keeps other sheets out.

    Reading all of them again for each sheet would take quadratic time. Paths are given as
    locations, so that they can be compared with a file's.
    """

    def __init__(self, corpus: str) -> None:
        self.corpus = corpus
        self._location = cache(files.location)
        self.draws = draws.load_draws(corpus)
        """All draws, oldest first."""
        self.sheets = self._load_sheets()
        """The sheets that were added and not withdrawn, oldest first."""
        self.deleted_digests = deleted_digests(corpus, {})
        self._answers: pl.DataFrame | None = None
        self._loaded_text_ids: set[int] = set()

    @cached_property
    def drawn_texts(self) -> TextIndex:
        """Every text that was ever drawn, under the id that was written beside it."""
        return TextIndex(*(draw.texts for draw in self.draws))

    def answers_on(self, text_ids: Sequence[int]) -> pl.DataFrame:
        """Return all stored answers on these texts, as `label_history` gives them."""
        new_ids = set(text_ids) - self._loaded_text_ids
        if new_ids or self._answers is None:
            new = label_history(self.corpus, sorted(new_ids))
            locations = {path: self._location(path) for path in new["path"].unique()}
            new = new.with_columns(pl.col("path").replace(locations))
            self._answers = new if self._answers is None else self._answers.vstack(new)
            self._loaded_text_ids |= new_ids
        return self._answers.filter(pl.col("text_id").is_in(text_ids))

    def record(
        self, votes: pl.DataFrame, draw_ids: Collection[int], withdrawn_ids: Collection[int]
    ) -> None:
        """Take in the sheet that was just stored, after `answers_on` was called for its texts.

        Args:
            votes: Its votes, as they were stored.
            draw_ids: The draws that it answered.
            withdrawn_ids: The sheets that it withdrew.
        """
        assert self._answers is not None
        (sheet,) = self._load_sheets(after_id=self.sheets[-1].id if self.sheets else 0)
        self.sheets = [*(old for old in self.sheets if old.id not in withdrawn_ids), sheet]

        answered = {draw.id: draw for draw in draws.load_draws(self.corpus, draw_ids)}
        self.draws = [answered.get(draw.id, draw) for draw in self.draws]

        new = votes.with_columns(
            sheet_id=sheet.id,
            path=pl.lit(sheet.path),
            label_origin=pl.lit(sheet.label_origin),
            is_review=sheet.is_review,
        )
        kept = self._answers.filter(~pl.col("sheet_id").is_in(withdrawn_ids))
        self._answers = kept.vstack(new.select(kept.columns).cast(kept.schema)).rechunk()

    def _load_sheets(self, after_id: int = 0) -> list[StoredSheet]:
        sheets = labels.stored_sheets(self.corpus, after_id)
        return [replace(sheet, path=self._location(sheet.path)) for sheet in sheets]
