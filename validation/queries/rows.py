"""The queries whose rows the suites validate. Each has the columns id and text.

They take no parameters, since Great Expectations reads them as views.
"""

from collections.abc import Mapping

import numpy as np
import polars as pl
from psycopg import sql

from ...corpora.queries.contents import VersionContents, open_version
from ...corpora.queries.history import StoredState
from ...corpora.queries.versions import CorpusVersion, get_version
from ...db.columnar import array_literal, consecutive_runs, read_columns
from ...db.connection import query
from ...detection.queries.evaluations import Evaluation

ITEM_COLUMNS = {"id": "item_id", "text": "texts.text", "split": "split", "words": "words"}
_MAX_SHARE_LOOKED_UP = 0.1
"""With more new items than this, checking all ids is quicker than looking each one up."""
TYPES = {
    "number": (r"^[-+]?([0-9]{1,100}[.]?[0-9]*|[.][0-9]+)([eE][-+]?[0-9]{1,2})?$", "float8"),
    "date": (r"^[0-9]{4}-[01][0-9]-[0-3][0-9]([ T][0-9:.]+(Z|[-+][0-9:]+)?)?$", "timestamp"),
}
"""The pattern and the SQL type of each kind of value that an attribute may be read as."""


def _items(keys: np.ndarray) -> str:
    """Return a FROM clause of the items with these keys, and their texts.

    It is several times as fast as `store.items`. Postgres skips the join where no text is read.
    """
    firsts, lasts = consecutive_runs(keys)
    bounds = f"{keys.min():d} AND {keys.max():d}" if len(keys) else "1 AND 0"
    source = f"(SELECT * FROM store.item_rows WHERE item_key BETWEEN {bounds}) AS item"
    if len(firsts) > 1:
        source = f"""
        unnest('{array_literal(firsts)}'::bigint[], '{array_literal(lasts)}'::bigint[]) AS run (first, last)
        JOIN {source} ON item_key BETWEEN run.first AND run.last"""
    return f"{source} LEFT JOIN store.texts ON texts.id = item.text_id"


def item_rows(keys: np.ndarray, more_columns: Mapping[str, str] | None = None) -> str:
    """Return the query of the items with these keys: `ITEM_COLUMNS`, and more by name."""
    return f"SELECT {_select_list(ITEM_COLUMNS | dict(more_columns or {}))} FROM {_items(keys)}"


def _select_list(columns: Mapping[str, str]) -> str:
    return ", ".join(
        f"{value} AS {sql.Identifier(name).as_string()}" for name, value in columns.items()
    )


def split_flag(split: str) -> str:
    """Return the expression that is 1 for an item of a split, and else 0."""
    return f"(split IS NOT DISTINCT FROM {sql.quote(split)})::int"


def attribute(name: str) -> str:
    """Return the expression of an item's attribute, as text."""
    return f"(attributes ->> {sql.quote(name)})"


def converted(expression: str, kind: str) -> str:
    """Return the expression of a text as one of `TYPES`. It is NULL if the text is none."""
    pattern, sql_type = TYPES[kind]
    return f"CASE WHEN {expression} ~ '{pattern}' THEN {expression}::{sql_type} END"


def label(version: CorpusVersion, emotion: str) -> str:
    """Return the expression of an item's label for an emotion: 1, 0 or NULL."""
    return f"""(
        SELECT gold[{version.emotions.index(emotion) + 1}]::int FROM store.gold
        WHERE (version_id, gold.item_key) = ({version.id:d}, item.item_key))"""


def label_rows(version: CorpusVersion, counted: Mapping[str, str]) -> str:
    """Return the query of a version's labelled items.

    It has the number of their `places` and `labels`, and for each entry of `counted` a column
    that is 1 if that emotion is present.
    """
    columns = {
        "id": "item_id",
        "text": "texts.text",
        "places": "cardinality(gold)",
        "labels": "cardinality(array_positions(gold, true))",
    }
    for name, emotion in counted.items():
        # SQL arrays count from 1, so 0 matches no text.
        number = version.emotions.index(emotion) + 1 if emotion in version.emotions else 0
        columns[name] = f"(gold[{number}] IS TRUE)::int"
    return f"""
    SELECT {_select_list(columns)} FROM store.gold LEFT JOIN store.item_rows USING (item_key)
    LEFT JOIN store.texts ON texts.id = text_id WHERE version_id = {version.id:d}"""


def emotion_rows(version: CorpusVersion) -> str:
    """Return the query of a version's emotions: whether each is absent in some scored text.

    One that no scored text has counts as absent.
    """
    labelled = f"SELECT true FROM store.labelled_items WHERE version_id = {version.id:d} AND scored"
    return f"""
    SELECT emotion AS id, NULL::text AS text,
        ({labelled} AND NOT gold[place] LIMIT 1) IS NOT NULL OR ({labelled} AND gold[place] LIMIT 1) IS NULL
        AS has_negatives
    FROM store.corpus_versions AS version, unnest(emotions) WITH ORDINALITY AS named (emotion, place)
    WHERE version.id = {version.id:d}"""


def prediction_rows(evaluation: Evaluation) -> str | None:
    """Return the query of an evaluation's unchecked items and their predictions. None if it has none.

    `unanswered` is 1 for an item that counts for the coverage, and has no readable answer.
    """
    version = get_version(evaluation.version_id)
    detector = "SELECT per_item, cardinality(emotions) FROM store.detectors WHERE id = :id"
    ((per_item, width),) = query(detector, id=evaluation.detector_id)
    with open_version(version) as contents:
        rows = contents.selected_rows(evaluation.selection)
        if not per_item:
            rows = rows[~_have_passed(contents, rows, evaluation.detector_id)]
        keys = contents.keys[rows]
    if not len(keys):
        return None
    this_item = f"version_id = {version.id:d} AND item_key = item.item_key"
    occurrence = f"(SELECT occurrence FROM store.items WHERE {this_item})" if per_item else "0"
    is_counted = f"(SELECT true FROM store.gold WHERE {this_item})" if evaluation.n else "true"
    scores = ", ".join(f"scores[{number + 1}]" for number in range(width))
    return f"""
    SELECT item_id AS id, texts.text, status, right_width, finite_scores, empty_if_unreadable,
        least({scores}) AS lowest_score, greatest({scores}) AS highest_score,
        CASE WHEN readable THEN 0 WHEN {is_counted} THEN 1 ELSE 0 END AS unanswered
    FROM {_items(keys)} LEFT JOIN store.prediction_checks AS checked
        ON detector_id = {evaluation.detector_id:d} AND checked.text_id = item.text_id
        AND checked.occurrence = {occurrence}"""


def _have_passed(contents: VersionContents, rows: np.ndarray, detector_id: int) -> np.ndarray:
    """Mark the rows whose predictions are readable, and passed with an earlier version of the corpus."""
    published = """
    SELECT max(version_id) FROM store.evaluations
    JOIN store.corpus_versions AS versions ON versions.id = version_id
    WHERE detector_id = :detector AND corpus_id = :corpus AND version_id < :version
      AND evaluations.status = 'published' AND n + unlabelled = texts
    """
    version = contents.version
    earlier_id = query(
        published, detector=detector_id, corpus=version.corpus_id, version=version.id
    )[0][0]
    if not earlier_id:
        return np.zeros(len(rows), bool)
    earlier_keys = StoredState(contents.connection, version.corpus_id, earlier_id).keys
    source = "store.prediction_checks WHERE detector_id = %(detector)s AND NOT readable"
    columns = {"text_id": ("text_id", pl.Int64)}
    unreadable = read_columns(contents.connection, columns, source, detector=detector_id)["text_id"]
    is_readable = ~np.isin(contents.text_ids(rows), unreadable.to_numpy())
    return np.isin(contents.keys[rows], earlier_keys) & is_readable


def unchecked_keys(contents: VersionContents) -> np.ndarray:
    """Return the keys of a version's items that the last valid version before it lacks."""
    version = contents.version
    last_valid = """
    SELECT max(id) FROM store.corpus_versions WHERE corpus_id = :corpus AND id < :id AND status = 'valid'
    """
    valid_id = query(last_valid, corpus=version.corpus_id, id=version.id)[0][0]
    passed = StoredState(contents.connection, version.corpus_id, valid_id).keys if valid_id else []
    return contents.keys[~np.isin(contents.keys, passed)]


def with_same_ids(contents: VersionContents, keys: np.ndarray) -> np.ndarray:
    """Return some of a version's keys together with those of all its items that share their ids."""
    if len(keys) > len(contents.keys) * _MAX_SHARE_LOOKED_UP:
        return contents.keys
    source = """
    store.item_rows AS new CROSS JOIN LATERAL (
        SELECT item_key FROM store.item_rows
        WHERE (corpus_id, item_id) = (new.corpus_id, new.item_id) OFFSET 0
    ) AS holder WHERE new.item_key = ANY (%(keys)s::bigint[])
    """
    columns = {"key": ("holder.item_key", pl.Int64)}
    holders = read_columns(contents.connection, columns, source, keys=array_literal(keys))
    return contents.keys[np.isin(contents.keys, holders["key"].to_numpy())]
