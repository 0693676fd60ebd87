"""All items of a corpus version as arrays, without their texts."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

import numpy as np
import polars as pl

from ..core.corpus import NOT_ANNOTATED
from .bulk import read_frame
from .connection import query, transaction
from .corpora import Version
from .evaluations import Evaluation


@dataclass(frozen=True)
class Population:
    """Each array has a row for each item, in the corpus's order."""

    version: Version
    text_ids: np.ndarray
    duplicates: np.ndarray
    clusters: np.ndarray
    """Near-duplicates and the user's own groups together."""
    is_scored: np.ndarray
    gold: np.ndarray


@dataclass(frozen=True)
class Found:
    """A detector's predictions: a row for each item, and a column for each of `emotions`."""

    emotions: list[str]
    scores: np.ndarray
    """NaN where there is no readable answer."""
    predicted: np.ndarray
    """0 or 1. NaN where the detector was not asked."""


def _items(only_labelled: bool) -> str:
    return "version_id = %(id)s" + " AND sample_place > 0" * only_labelled


def population_of(version: Version, only_labelled: bool = False) -> Population:
    gold = [
        f"coalesce(gold[{at + 1}]::int, {NOT_ANNOTATED})" for at in range(len(version.emotions))
    ]
    own = ["text_id", "duplicate_group", "text_group", "(sample_place IS NOT NULL)::int"]
    schema = dict.fromkeys(["position", *own], pl.Int64) | dict.fromkeys(gold, pl.Int8)
    sql = f"SELECT {', '.join(schema)} FROM store.items WHERE {_items(only_labelled)}"
    with transaction() as connection:
        items = read_frame(connection, sql, schema, id=version.id).sort("position")
    text_ids, duplicates, clusters, scored = (items[name].to_numpy() for name in own)
    labels = np.array([items[name] for name in gold], np.int8).reshape(-1, len(items)).T
    return Population(version, text_ids, duplicates, clusters, scored == 1, labels)


def attribute_names(version: Version) -> list[str]:
    sql = "SELECT attributes, split FROM store.items WHERE version_id = :id AND position = 1"
    ((attributes, split),) = query(sql, id=version.id)
    return sorted({*attributes, *["split"] * bool(split)})


def attribute_values(version: Version, name: str) -> pl.Series:
    sql = """
    SELECT position, coalesce(attributes ->> %(name)s::text, CASE WHEN %(name)s = 'split' THEN split END)
    FROM store.items WHERE version_id = %(id)s
    """
    with transaction() as connection:
        schema = {"position": pl.Int64, "value": pl.String}
        return read_frame(connection, sql, schema, id=version.id, name=name).sort("position")[
            "value"
        ]


def items_at(version: Version, rows: np.ndarray) -> pl.DataFrame:
    """Their text_id, item_id and text, in this order. Rows count from 0."""
    sql = """
    SELECT text_id, item_id, text FROM unnest(CAST(:rows AS int[])) WITH ORDINALITY AS wanted (at, place)
    JOIN store.items ON (version_id, position) = (:id, at + 1) JOIN store.texts ON id = text_id
    ORDER BY place
    """
    found = [tuple(row) for row in query(sql, id=version.id, rows=rows.tolist())]
    schema = {"text_id": pl.Int64, "item_id": pl.String, "text": pl.String}
    return pl.DataFrame(found, schema, orient="row")


def found_by(evaluation: Evaluation, wanted: Sequence[str], only_labelled: bool = False) -> Found:
    """For those of these emotions that the detector names. Without any, for all that it names."""
    sql = "SELECT emotions, per_item FROM store.detectors WHERE id = :id"
    ((named, per_item),) = query(sql, id=evaluation.detector_id)
    emotions = [emotion for emotion in wanted or named if emotion in named]
    places = [named.index(emotion) + 1 for emotion in emotions]
    scores, predicted = (
        [f"scores[{at}]" for at in places],
        [f"predicted[{at}]::int" for at in places],
    )
    schema = {"position": pl.Int64} | dict.fromkeys([*scores, *predicted], pl.Float32)
    sql = f"""
    SELECT {", ".join(schema)} FROM store.items LEFT JOIN store.predictions
      ON (detector_id, predictions.text_id) = (%(detector)s, items.text_id)
     AND predictions.occurrence = {"items.occurrence" if per_item else 0}
    WHERE {_items(only_labelled)}
    """
    with transaction() as connection:
        ids = {"detector": evaluation.detector_id, "id": evaluation.version_id}
        items = read_frame(connection, sql, schema, **ids).sort("position")
    return Found(emotions, *(items.select(each).to_numpy() for each in (scores, predicted)))


def learned_texts(version_ids: Sequence[int]) -> dict[int, datetime]:
    """The labelled training texts of these versions, each with the time of its latest version."""
    sql = """
    SELECT learned, max(created_at) FROM store.training_items
    JOIN store.corpus_versions ON id = version_id
    CROSS JOIN unnest(ARRAY[training_items.text_id, origin_text_id]) AS learned
    WHERE version_id = ANY (:ids) AND is_labelled GROUP BY 1
    """
    return {text_id: since for text_id, since in query(sql, ids=list(version_ids))}


def earliest_texts_around(version: Version, text_ids: np.ndarray) -> list[int]:
    """The texts of the corpus's first version that holds these and others. A sample of it says
    nothing of the texts that came later."""
    sql = """
    SELECT text_id FROM store.items WHERE version_id = (
        SELECT version_id FROM store.items JOIN store.corpus_versions ON id = version_id
        LEFT JOIN unnest(CAST(:ids AS bigint[])) AS sampled ON sampled = text_id
        WHERE corpus = :corpus GROUP BY 1
        HAVING count(DISTINCT sampled) = :count AND count(sampled) < count(*) ORDER BY 1 LIMIT 1
    )
    """
    ids = np.unique(text_ids).tolist()
    return [found for (found,) in query(sql, corpus=version.corpus, ids=ids, count=len(ids))]
