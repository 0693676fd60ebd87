"""The counts that the validation suites check, and the storage of their results."""

from collections.abc import Sequence
from uuid import UUID

import numpy as np
import polars as pl

from ...core.corpus import are_labelled
from ...core.ranks import repeated_rows
from ...corpora.queries.contents import VersionContents, open_version
from ...corpora.queries.history import StoredState
from ...corpora.queries.items import read_items
from ...corpora.queries.versions import CorpusVersion, get_version
from ...db import tables
from ...db.columnar import array_literal, read_columns, read_matching
from ...db.connection import query, transaction
from ...detection.queries.evaluations import Evaluation
from ...detection.queries.predictions import read_predictions
from ..suite import Check

_ITEM_CONDITIONS = {
    "has_text": "words > 0",
    "known_split": "coalesce(split, 'train') IN ('train', 'dev', 'test')",
}
_MAX_SHARE_LOOKED_UP = 0.1
"""With more new items than this, comparing all ids' hashes is quicker than looking each up."""
_LABEL_CONDITIONS = {
    "right_width": "cardinality(gold) = :width",
    "one_label": "NOT :single_label OR cardinality(array_positions(gold, true)) <= 1",
}


def corpus_tally(version: CorpusVersion, splits: list[str], emotions: list[str]) -> str:
    """Count a corpus version's texts, and return a query that selects the counts as one row.

    Its columns are `texts`, the distinct `ids`, the violations of each rule under its name, and
    `counted_N` for the texts in the Nth of the splits and emotions. They are counted here, because
    Great Expectations fetches all rows of a query to learn its columns.
    """
    violations = ", ".join(
        f"count(*) FILTER (WHERE NOT ({holds})) AS {rule}"
        for rule, holds in _LABEL_CONDITIONS.items()
    )
    (label_counts,) = query(
        f"SELECT {violations} FROM store.gold WHERE version_id = :id",
        id=version.id,
        width=len(version.emotions),
        single_label=version.single_label,
    )
    counts = _count_items(version) | dict(label_counts._mapping)

    in_split = "SELECT count(*) FROM store.items WHERE version_id = :id AND split = :split"
    subsets = [query(in_split, id=version.id, split=split)[0][0] for split in splits]
    with_emotion = (
        "SELECT count(*) FROM store.gold WHERE version_id = :id AND gold[CAST(:number AS int)]"
    )
    for emotion in emotions:
        # SQL arrays count from 1, so 0 matches no text.
        number = version.emotions.index(emotion) + 1 if emotion in version.emotions else 0
        subsets.append(query(with_emotion, id=version.id, number=number)[0][0])
    return constant_row(counts | {f"counted_{n}": count for n, count in enumerate(subsets)})


def _count_items(version: CorpusVersion) -> dict[str, int]:
    """Count the items, their ids and their violations. Those of the last valid version have passed."""
    sql = """
    SELECT max(id) FROM store.corpus_versions WHERE corpus_id = :corpus AND id < :id AND status = 'valid'
    """
    valid_id = query(sql, corpus=version.corpus_id, id=version.id)[0][0]
    with open_version(version) as contents:
        connection, keys = contents.connection, contents.keys
        passed_keys = StoredState(connection, version.corpus_id, valid_id).keys if valid_id else []
        unchecked = pl.DataFrame({"item_key": keys[~np.isin(keys, passed_keys)]})
        columns = {rule: (f"NOT ({holds})", pl.Boolean) for rule, holds in _ITEM_CONDITIONS.items()}
        chunks = read_matching(connection, columns, "store.item_rows WHERE true", unchecked)
        violations = pl.concat(chunk.select(pl.col(*columns).sum()) for chunk in chunks).sum()
        repeated_ids = _count_repeated_ids(contents, unchecked["item_key"].to_numpy())
    return {"texts": len(keys), "ids": len(keys) - repeated_ids} | violations.row(0, named=True)


def _count_repeated_ids(contents: VersionContents, unchecked_keys: np.ndarray) -> int:
    """Count the items whose id an earlier item has. All but the unchecked ones have distinct ids."""
    connection = contents.connection
    if len(unchecked_keys) > len(contents.keys) * _MAX_SHARE_LOOKED_UP:
        suspects = contents.keys[repeated_rows(contents.numbers("sample_key"))]
    else:
        source = """
        store.item_rows AS new CROSS JOIN LATERAL (
            SELECT item_key FROM store.item_rows
            WHERE (corpus_id, item_id) = (new.corpus_id, new.item_id) OFFSET 0
        ) AS holder WHERE new.item_key = ANY (%(keys)s::bigint[])
        """
        columns = {"key": ("holder.item_key", pl.Int64)}
        holders = read_columns(connection, columns, source, keys=array_literal(unchecked_keys))
        suspects = contents.keys[np.isin(contents.keys, holders["key"].to_numpy())]
    item_ids = pl.concat(read_items(connection, suspects, "item_id"))["item_id"]
    return len(item_ids) - item_ids.n_unique()


def prediction_tally(evaluation: Evaluation, rules: Sequence[str]) -> str:
    """Count an evaluation's predictions, and return a query that selects the counts as one row.

    Its columns are `texts`, the `unanswered` ones, and the violations of each rule under its name.
    They are counted here, because Great Expectations would join all predictions again for each rule.
    """
    flags = [*rules, "readable"]
    bits = " + ".join(f"(({flag} IS NOT TRUE)::int << {bit})" for bit, flag in enumerate(flags))
    with open_version(get_version(evaluation.version_id)) as contents:
        rows = contents.selected_rows(evaluation.selection)
        columns = {"failed": (bits, pl.Int16)}
        chunks = read_predictions(
            contents, evaluation.detector_id, rows, columns, table="store.prediction_checks"
        )
        failed = pl.concat(chunk["failed"] for chunk in chunks)
        counts_for_coverage = are_labelled(contents.labels_by_row)[rows] | (evaluation.n == 0)
    fails = {flag: (failed & (1 << bit)) > 0 for bit, flag in enumerate(flags)}
    counts = {rule: int(fails[rule].sum()) for rule in rules}
    unanswered = int(fails["readable"].filter(counts_for_coverage).sum())
    return constant_row(counts | {"texts": failed.count(), "unanswered": unanswered})


def constant_row(counts: dict[str, int]) -> str:
    """Return a query that selects these numbers as one row."""
    return "SELECT " + ", ".join(f"{count:d} AS {name}" for name, count in counts.items())


def emotions_without_negatives(version: CorpusVersion) -> list[str]:
    """Return the emotions that some scored texts have, and that none is labelled as lacking."""
    sql = """
    SELECT emotion FROM unnest(CAST(:emotions AS text[])) WITH ORDINALITY AS named (emotion, place)
    WHERE (
        SELECT true FROM store.labelled_items WHERE version_id = :id AND scored AND NOT gold[place] LIMIT 1
    ) IS NULL AND (
        SELECT true FROM store.labelled_items WHERE version_id = :id AND scored AND gold[place] LIMIT 1
    )
    """
    return [row.emotion for row in query(sql, emotions=version.emotions, id=version.id)]


def has_passed(version_id: int, expectation: str) -> bool:
    """Return whether a corpus version has ever passed the rule with this wording."""
    sql = (
        "SELECT 1 FROM store.validations WHERE version_id = :id AND expectation = :rule AND success"
    )
    return bool(query(sql, id=version_id, rule=expectation))


def store_checks(
    version_id: int, evaluation_id: int | None, checks: list[Check], run_id: UUID | None
) -> None:
    """Store a suite's results. `evaluation_id` is None for a suite about the corpus itself."""
    subject = {"version_id": version_id, "evaluation_id": evaluation_id, "run_id": run_id}
    with transaction() as connection:
        connection.execute(tables.validations.insert(), [subject | dict(check) for check in checks])


def mark_version(version_id: int, reason: str | None) -> None:
    """Mark a corpus version as rejected for this reason, or as valid if there is none."""
    query(
        "UPDATE store.corpus_versions SET status = :status, reason = :reason WHERE id = :id",
        id=version_id,
        status="rejected" if reason else "valid",
        reason=reason,
    )
