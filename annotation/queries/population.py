"""Reading the population that is sampled: a corpus version's items, as arrays without the texts.

An *item* is a row of a corpus. Items that are exact copies share one text id.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from ...core.chunked import ChunkedTable, chunk_slices
from ...core.labels import NOT_ANNOTATED
from ...corpora.queries.attributes import attribute_values, items_clause
from ...corpora.queries.versions import CorpusVersion
from ...db.bulk import read_chunked, read_chunks
from ...db.connection import query
from ...detection.queries.evaluations import Evaluation
from ...workspace.files import disk_spill_buffer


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
    """Load a version's items, or only those that have a label."""
    # The columns are named by the SQL expressions that select them.
    is_scored = "(sample_place IS NOT NULL)::int"
    gold_columns = {
        emotion: f"coalesce(gold[{number}]::int, {NOT_ANNOTATED})"
        for number, emotion in enumerate(version.emotions, 1)
    }
    schema = {"text_id": pl.Int64, "duplicate_group": pl.Int32, is_scored: pl.Int8}
    schema |= dict.fromkeys(gold_columns.values(), pl.Int8)
    sql = f"SELECT {', '.join(schema)} FROM store.items WHERE {items_clause(only_labelled)}"
    items = read_chunked(sql, schema, id=version.id)
    return Population(
        version,
        text_ids=items["text_id"].to_numpy(),
        duplicate_groups=items["duplicate_group"].to_numpy(),
        is_scored=items[is_scored].to_numpy() == 1,
        labels=items.renamed(gold_columns),
    )


def load_group_column(version: CorpusVersion) -> ChunkedTable:
    """Return each item's value in the corpus's group column, such as its author or thread."""
    chunks = attribute_values(version, str(version.group_column))
    return ChunkedTable.from_chunks((chunk.to_frame() for chunk in chunks), disk_spill_buffer())


def load_votes(version: CorpusVersion, emotion: str) -> pl.DataFrame:
    """Return row, annotator and present for each vote on an emotion. Rows count from 0."""
    sql = """
    SELECT position - 1, annotator, present::int FROM store.votes JOIN store.items USING (version_id, item_id)
    WHERE version_id = %(id)s AND emotion = %(emotion)s AND present IS NOT NULL
    """
    schema = {"row": pl.Int64, "annotator": pl.String, "present": pl.Int8}
    votes = pl.concat(read_chunks(sql, schema, id=version.id, emotion=emotion))
    return votes.cast({"present": pl.Boolean})


def texts_of_version(version_id: int) -> tuple[np.ndarray, np.ndarray]:
    """Return each item's text id, and whether it has a label."""
    sql = "SELECT text_id, (array_remove(gold, NULL) <> '{}')::int FROM store.items WHERE version_id = %(id)s"
    items = read_chunked(sql, {"text_id": pl.Int64, "is_labelled": pl.Int8}, id=version_id)
    return items["text_id"].to_numpy(), items["is_labelled"].to_numpy() == 1


def items_at(version: CorpusVersion, rows: np.ndarray) -> pl.DataFrame:
    """Return text_id, item_id and text of these rows, in the given order. Rows count from 0."""
    sql = """
    SELECT text_id, item_id, text FROM unnest(CAST(:rows AS int[])) WITH ORDINALITY AS wanted (at, place)
    JOIN store.items ON (version_id, position) = (:id, at + 1) JOIN store.texts ON id = text_id
    ORDER BY place
    """
    items = [tuple(row) for row in query(sql, id=version.id, rows=rows.tolist())]
    schema = {"text_id": pl.Int64, "item_id": pl.String, "text": pl.String}
    return pl.DataFrame(items, schema, orient="row")


def load_predictions(
    evaluation: Evaluation, wanted: Sequence[str], only_labelled: bool = False
) -> StoredPredictions:
    """Load a detector's predictions for the items of an evaluation's corpus version.

    Args:
        evaluation: Names the detector and the version.
        wanted: The emotions to load, if the detector has them. If empty, all that it has.
        only_labelled: Whether to leave out the items without a label.
    """
    sql = "SELECT emotions, per_item FROM store.detectors WHERE id = :id"
    detector_emotions, per_item = query(sql, id=evaluation.detector_id)[0]
    emotions = [emotion for emotion in wanted or detector_emotions if emotion in detector_emotions]
    columns = {"position": "position"}
    for emotion in emotions:
        number = detector_emotions.index(emotion) + 1
        columns[f"score {emotion}"] = f"scores[{number}]"
        columns[f"predicted {emotion}"] = f"predicted[{number}]::int"
    sql = f"""
    SELECT {", ".join(columns.values())} FROM store.items LEFT JOIN store.predictions
      ON (detector_id, predictions.text_id) = (%(detector)s, items.text_id)
     AND predictions.occurrence = {"items.occurrence" if per_item else 0}
    WHERE {items_clause(only_labelled)}
    """
    schema = dict.fromkeys(columns, pl.Float32) | {"position": pl.Int32}
    ids = {"detector": evaluation.detector_id, "id": evaluation.version_id}
    return StoredPredictions(emotions, read_chunked(sql, schema, **ids))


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
    sql = """
    SELECT text_id FROM store.items WHERE version_id = (
        SELECT version_id FROM store.items JOIN store.corpus_versions ON id = version_id
        LEFT JOIN unnest(%(ids)s::bigint[]) AS sampled ON sampled = text_id
        WHERE corpus = %(corpus)s GROUP BY 1
        HAVING count(DISTINCT sampled) = %(count)s AND count(sampled) < count(*) ORDER BY 1 LIMIT 1
    )
    """
    ids = pl.Series(text_ids).sort().unique()
    # An array literal takes far less memory than a Python list of millions of ids.
    joined_blocks = (
        ids[rows].cast(pl.String).str.join(",").item() for rows in chunk_slices(len(ids))
    )
    array_literal = "{" + ",".join(joined_blocks) + "}"
    parameters = {"corpus": version.corpus, "ids": array_literal, "count": len(ids)}
    return pl.concat(read_chunks(sql, {"id": pl.Int64}, **parameters))["id"].to_numpy()
