"""Reading the population that is sampled: a corpus version's items, as arrays without the texts.

An *item* is a row of a corpus. Items that are exact copies share one text id.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from ...core.chunked import ChunkedTable, chunk_slices
from ...core.corpus import are_labelled
from ...corpora.queries.attributes import attribute_values
from ...corpora.queries.contents import VersionContents, open_version
from ...corpora.queries.versions import CorpusVersion, get_version, versions_of
from ...db.bulk import read_chunks
from ...db.connection import query, transaction
from ...detection.queries.evaluations import Evaluation
from ...detection.queries.predictions import detector_emotions, read_predictions
from ...workspace.files import disk_spill_buffer

_PROBED_TEXTS = 100
"""Looking up this many of the newest texts rules out most versions, without reading them."""


@dataclass(frozen=True)
class Population:
    """A corpus version's items. Each array has a row for each item, in the corpus's order."""

    version: CorpusVersion
    text_ids: np.ndarray
    duplicate_groups: np.ndarray
    """The item's group of near-duplicates."""
    is_scored: np.ndarray
    """Whether a benchmark may score it, which it does not for a training split."""
    labels: ChunkedTable
    """The gold labels, with a column for each emotion."""

    def gold(self, emotion: str) -> np.ndarray:
        """Return each item's PRESENT, ABSENT or NOT_ANNOTATED for an emotion."""
        return self.labels[emotion].to_numpy()

    def has_text(self, text_ids: np.ndarray | Sequence[int]) -> np.ndarray:
        """Return whether each item has one of these texts."""
        wanted = np.asarray(text_ids, int)
        is_wanted_by_id = np.zeros(self.text_ids.max() + 1, bool)
        is_wanted_by_id[wanted[wanted < len(is_wanted_by_id)]] = True
        return is_wanted_by_id[self.text_ids]

    def first_rows(self, text_ids: np.ndarray | Sequence[int]) -> np.ndarray:
        """Return the first row of each of these texts, in the order of their ids."""
        rows = np.flatnonzero(self.has_text(text_ids))
        _, first_occurrences = np.unique(self.text_ids[rows], return_index=True)
        return rows[first_occurrences]


@dataclass(frozen=True)
class StoredPredictions:
    """A detector's predictions, with a row for each item. One emotion's are fetched at a time."""

    emotions: list[str]
    rows: ChunkedTable

    def scores(self, emotion: str) -> np.ndarray:
        """Return each item's score, or NaN where there is no readable answer."""
        return self.rows[f"score {emotion}"].to_numpy()

    def predicted(self, emotion: str) -> np.ndarray:
        """Return each item's 0 or 1, or NaN where the detector was not asked."""
        return self.rows[f"predicted {emotion}"].to_numpy()


def load_population(version: CorpusVersion, only_labelled: bool = False) -> Population:
    """Load a version's items, or only the scored ones that have a label."""
    with open_version(version) as contents:
        rows = _rows(contents, only_labelled)
        gold = contents.labels_by_row[rows]
        labels = (
            pl.DataFrame(dict(zip(version.emotions, gold[block].T.copy(), strict=True)))
            for block in chunk_slices(len(gold))
        )
        return Population(
            version,
            text_ids=contents.text_ids(rows),
            duplicate_groups=contents.duplicate_groups()[rows] + 1,
            is_scored=contents.is_scored[rows],
            labels=ChunkedTable.from_chunks(labels, disk_spill_buffer()),
        )


def _rows(contents: VersionContents, only_labelled: bool) -> np.ndarray | slice:
    return contents.scored_rows(labelled=True) if only_labelled else slice(None)


def load_group_column(version: CorpusVersion) -> ChunkedTable:
    """Return each item's value in the corpus's group column, such as its author or thread."""
    chunks = attribute_values(version, str(version.group_column))
    return ChunkedTable.from_chunks((chunk.to_frame() for chunk in chunks), disk_spill_buffer())


def load_votes(version: CorpusVersion, emotion: str) -> pl.DataFrame:
    """Return row, annotator and present for each vote on an emotion. Rows count from 0."""
    sql = """
    SELECT position - 1, annotator, present::int FROM store.version_votes
    JOIN store.items USING (version_id, item_id)
    WHERE version_id = %(id)s AND emotion = %(emotion)s AND present IS NOT NULL
    """
    schema = {"row": pl.Int64, "annotator": pl.String, "present": pl.Int8}
    votes = pl.concat(read_chunks(sql, schema, id=version.id, emotion=emotion))
    return votes.cast({"present": pl.Boolean})


def texts_of_version(version_id: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each item's text id, and whether it has a label."""
    with open_version(get_version(version_id)) as contents:
        return contents.text_ids(), are_labelled(contents.labels_by_row)


def items_at(version: CorpusVersion, rows: np.ndarray) -> pl.DataFrame:
    """Return text_id, item_id and text of these rows, in the given order. Rows count from 0."""
    with open_version(version) as contents:
        return pl.concat(contents.items("text_id", "item_id", "text", rows=rows))


def load_predictions(
    evaluation: Evaluation, wanted: Sequence[str], only_labelled: bool = False
) -> StoredPredictions:
    """Load a detector's predictions for the items of an evaluation's corpus version.

    Args:
        evaluation: Names the detector and the version.
        wanted: The emotions to load, if the detector has them. If empty, all that it has.
        only_labelled: Whether to leave out the items without a label.
    """
    available = detector_emotions(evaluation.detector_id)
    emotions = [emotion for emotion in wanted or available if emotion in available]
    columns = {}
    for emotion in emotions:
        number = available.index(emotion) + 1
        columns[f"score {emotion}"] = (f"coalesce(scores[{number}], 'NaN')", pl.Float32)
        columns[f"predicted {emotion}"] = (
            f"coalesce(predicted[{number}]::int, 'NaN'::real)",
            pl.Float32,
        )
    with open_version(get_version(evaluation.version_id)) as contents:
        rows = _rows(contents, only_labelled)
        chunks = read_predictions(contents, evaluation.detector_id, rows, columns)
        return StoredPredictions(emotions, ChunkedTable.from_chunks(chunks, disk_spill_buffer()))


def training_text_times(version_ids: Sequence[int]) -> dict[int, datetime]:
    """Map these versions' labelled training texts to the time of the latest version with each.

    The original of a translated text counts too.
    """
    sql = """
    SELECT learned, max(created_at) FROM store.training_items
    JOIN store.corpus_versions ON id = version_id
    CROSS JOIN unnest(ARRAY[training_items.text_id, origin_text_id]) AS learned
    WHERE version_id = ANY (:ids) AND is_labelled GROUP BY 1
    """
    return {text_id: created_at for text_id, created_at in query(sql, ids=list(version_ids))}


def earliest_population_containing(version: CorpusVersion, text_ids: np.ndarray) -> np.ndarray:
    """Return the text ids of the corpus's first version that holds all these texts and others.

    That version is the population which they are a sample of. They say nothing of the texts that
    came later. Without such a version, the result is empty.
    """
    wanted = np.unique(text_ids)
    with transaction() as connection:
        earlier_versions = versions_of(connection, version.corpus_id)
    for earlier in earlier_versions:
        if earlier.texts <= len(wanted) or not _holds_all(earlier, wanted[-_PROBED_TEXTS:]):
            continue
        with open_version(earlier) as contents:
            held = contents.text_ids()
        if np.isin(wanted, held).all() and not np.isin(held, wanted).all():
            return held
    return np.zeros(0, np.int64)


def _holds_all(version: CorpusVersion, text_ids: np.ndarray) -> bool:
    sql = "SELECT count(DISTINCT text_id) FROM store.items WHERE version_id = :id AND text_id = ANY (:ids)"
    return query(sql, id=version.id, ids=text_ids.tolist())[0][0] == len(text_ids)
