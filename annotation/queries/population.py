"""All items of a corpus version as arrays, without their texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from ...core.chunked import ChunkedTable, blocks
from ...core.labels import NOT_ANNOTATED
from ...corpora.queries.attributes import attribute_values, items_clause
from ...corpora.queries.versions import CorpusVersion
from ...db.bulk import read_chunked, read_chunks
from ...db.connection import query
from ...detection.queries.evaluations import Evaluation
from ...workspace.files import spilling_shelf


@dataclass(frozen=True)
class Population:
    """Each array has a row for each item, in the corpus's order."""

    version: CorpusVersion
    text_ids: np.ndarray
    duplicates: np.ndarray
    is_scored: np.ndarray
    labels: ChunkedTable
    """A column for each emotion."""

    def gold(self, emotion: str) -> np.ndarray:
        return self.labels[emotion].to_numpy()

    def among(self, text_ids: np.ndarray | Sequence[int]) -> np.ndarray:
        """Whether each item has one of these texts."""
        wanted, marks = np.asarray(text_ids, int), np.zeros(self.text_ids.max() + 1, bool)
        marks[wanted[wanted < len(marks)]] = True
        return marks[self.text_ids]

    def first_rows(self, text_ids: np.ndarray | Sequence[int]) -> np.ndarray:
        """The first row of each of these texts, in the order of their ids."""
        rows = np.flatnonzero(self.among(text_ids))
        return rows[np.unique(self.text_ids[rows], return_index=True)[1]]


@dataclass(frozen=True)
class StoredPredictions:
    """A detector's predictions, with a row for each item. One emotion's are fetched at a time."""

    emotions: list[str]
    rows: ChunkedTable

    def scores(self, emotion: str) -> np.ndarray:
        """NaN where there is no readable answer."""
        return self.rows[f"score {emotion}"].to_numpy()

    def predicted(self, emotion: str) -> np.ndarray:
        """0 or 1. NaN where the detector was not asked."""
        return self.rows[f"predicted {emotion}"].to_numpy()


def load_population(version: CorpusVersion, only_labelled: bool = False) -> Population:
    gold = [
        f"coalesce(gold[{at + 1}]::int, {NOT_ANNOTATED})" for at in range(len(version.emotions))
    ]
    own = ["text_id", "duplicate_group", "(sample_place IS NOT NULL)::int"]
    kinds = [pl.Int64, pl.Int32, pl.Int8]
    schema = dict(zip(own, kinds, strict=True)) | dict.fromkeys(gold, pl.Int8)
    sql = f"SELECT {', '.join(schema)} FROM store.items WHERE {items_clause(only_labelled)}"
    items = read_chunked(sql, schema, id=version.id)
    text_ids, duplicates, scored = (items[name].to_numpy() for name in own)
    labels = items.renamed(dict(zip(version.emotions, gold, strict=True)))
    return Population(version, text_ids, duplicates, scored == 1, labels)


def authors_of(version: CorpusVersion) -> ChunkedTable:
    """Each item's value in the corpus's group column."""
    cells = attribute_values(version, str(version.group_column))
    return ChunkedTable.shelved((each.to_frame() for each in cells), spilling_shelf())


def votes_on(version: CorpusVersion, emotion: str) -> pl.DataFrame:
    """row, annotator and present. Rows count from 0."""
    sql = """
    SELECT position - 1, annotator, present::int FROM store.votes JOIN store.items USING (version_id, item_id)
    WHERE version_id = %(id)s AND emotion = %(emotion)s AND present IS NOT NULL
    """
    schema = {"row": pl.Int64, "annotator": pl.String, "present": pl.Int8}
    return pl.concat(read_chunks(sql, schema, id=version.id, emotion=emotion)).cast(
        {"present": pl.Boolean}
    )


def texts_of_version(version_id: int) -> tuple[np.ndarray, np.ndarray]:
    """Each item's text id, and whether it has a label."""
    sql = "SELECT text_id, (array_remove(gold, NULL) <> '{}')::int FROM store.items WHERE version_id = %(id)s"
    items = read_chunked(sql, {"text_id": pl.Int64, "is_labelled": pl.Int8}, id=version_id)
    return items["text_id"].to_numpy(), items["is_labelled"].to_numpy() == 1


def items_at(version: CorpusVersion, rows: np.ndarray) -> pl.DataFrame:
    """Their text_id, item_id and text, in this order. Rows count from 0."""
    sql = """
    SELECT text_id, item_id, text FROM unnest(CAST(:rows AS int[])) WITH ORDINALITY AS wanted (at, place)
    JOIN store.items ON (version_id, position) = (:id, at + 1) JOIN store.texts ON id = text_id
    ORDER BY place
    """
    found = [tuple(row) for row in query(sql, id=version.id, rows=rows.tolist())]
    schema = {"text_id": pl.Int64, "item_id": pl.String, "text": pl.String}
    return pl.DataFrame(found, schema, orient="row")


def stored_predictions(
    evaluation: Evaluation, wanted: Sequence[str], only_labelled: bool = False
) -> StoredPredictions:
    """For those of these emotions that the detector names. Without any, for all that it names."""
    sql = "SELECT emotions, per_item FROM store.detectors WHERE id = :id"
    ((named, per_item),) = query(sql, id=evaluation.detector_id)
    emotions = [emotion for emotion in wanted or named if emotion in named]
    columns = {"position": "position"}
    for emotion in emotions:
        at = named.index(emotion) + 1
        columns |= {
            f"score {emotion}": f"scores[{at}]",
            f"predicted {emotion}": f"predicted[{at}]::int",
        }
    sql = f"""
    SELECT {", ".join(columns.values())} FROM store.items LEFT JOIN store.predictions
      ON (detector_id, predictions.text_id) = (%(detector)s, items.text_id)
     AND predictions.occurrence = {"items.occurrence" if per_item else 0}
    WHERE {items_clause(only_labelled)}
    """
    schema = dict.fromkeys(columns, pl.Float32) | {"position": pl.Int32}
    ids = {"detector": evaluation.detector_id, "id": evaluation.version_id}
    return StoredPredictions(emotions, read_chunked(sql, schema, **ids))


def learned_texts(version_ids: Sequence[int]) -> dict[int, datetime]:
    """The labelled training texts of these versions, each with the time of its latest version."""
    sql = """
    SELECT learned, max(created_at) FROM store.training_items
    JOIN store.corpus_versions ON id = version_id
    CROSS JOIN unnest(ARRAY[training_items.text_id, origin_text_id]) AS learned
    WHERE version_id = ANY (:ids) AND is_labelled GROUP BY 1
    """
    return {text_id: since for text_id, since in query(sql, ids=list(version_ids))}


def earliest_texts_around(version: CorpusVersion, text_ids: np.ndarray) -> np.ndarray:
    """The texts of the corpus's first version that holds these and others. A sample of it says
    nothing of the texts that came later.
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
    listed = ",".join(ids[rows].cast(pl.String).str.join(",").item() for rows in blocks(len(ids)))
    values = {"corpus": version.corpus, "ids": f"{{{listed}}}", "count": len(ids)}
    return pl.concat(read_chunks(sql, {"id": pl.Int64}, **values))["id"].to_numpy()
