"""Describing what a deletion has selected, for the user and for the search of files and runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .selection import (
    AFFECTED_MEASUREMENTS,
    AFFECTED_VERSIONS,
    CORPUS_NAMES,
    DELETED_ITEMS,
    KEPT_ITEMS,
    Selection,
)

_MAX_EXAMPLES = 20
_SEARCHED_AT_ONCE = 20_000
_AFFECTED_CORPORA = f"SELECT corpus FROM store.corpus_versions WHERE id IN ({AFFECTED_VERSIONS})"
_COUNTED_ROWS = {
    "text": "selected_texts",
    "prediction": """store.predictions
        WHERE detector_id IN (TABLE selected_detectors) OR text_id IN (TABLE selected_texts)""",
    "raw answer": "selected_answers",
    "frame": f"store.frames WHERE version_id IN ({AFFECTED_VERSIONS})",
    "added label": f"""store.labels WHERE NOT is_repeat AND (corpus, text_id) IN (
        SELECT corpus, text_id FROM {DELETED_ITEMS} JOIN {CORPUS_NAMES} USING (corpus_id))""",
    "measurement": f"({AFFECTED_MEASUREMENTS}) AS measured",
    "student": "selected_students",
    "trained model": "store.trainings WHERE detector_id IN (TABLE selected_detectors)",
}
"""For each noun that the user is shown, the FROM clause of the rows to count."""


@dataclass(frozen=True)
class Inventory:
    """What a deletion removes, and what it leaves. A corpus is affected if it loses any text."""

    corpora: Sequence[Any]
    """Rows of `corpus`, `versions` (a count), and `whole`: whether those are deleted entirely."""
    examples: Sequence[Any]
    """Rows of `item_id` and `text` for the first texts, if single texts are deleted."""
    former_id_holders: Sequence[Any]
    """Rows of `item_id` and `text` for texts that once had one of the ids, and stay in old versions."""
    counts: dict[str, int]
    """How many of each kind of thing are deleted, by its singular noun."""
    results: Sequence[Any]
    """Rows of `corpus` and `detector` for the evaluations that are deleted."""
    models: list[str]
    """The identities of the detectors that are deleted."""
    corpora_sharing_texts: Sequence[Any]
    """Rows of `corpus` and `texts` (a count) for other corpora that hold some of the texts."""
    quoting_ids: dict[str, list[str]]
    """For each corpus, the ids of the rows that stay and quote a deleted text, such as retweets."""
    source_files: list[str]
    """The paths and patterns that the affected corpora were read from."""
    source_specs: list[dict[str, Any]]
    """The specs by which those were read, oldest first."""
    sheets: list[str]
    """Where the annotation sheets of the affected corpora were written, or added from."""
    other_source_files: list[str]
    """The paths and patterns that all other corpora were read from."""
    run_ids: list[str]
    """The runs that made the affected versions, their frames and their measurements."""


def take_inventory(selection: Selection) -> Inventory:
    """Describe what is selected, without changing anything."""

    def rows(sql: str) -> Sequence[Any]:
        return selection.execute(sql).all()

    def source_files(condition: str) -> list[str]:
        return selection.scalars(f"""
            SELECT DISTINCT jsonb_path_query(source, 'strict $.**.path', silent => true) #>> '{{}}'
            FROM store.corpus_versions WHERE {condition}
        """)

    example_count = _MAX_EXAMPLES if selection.request.kind == "texts" else 0
    return Inventory(
        corpora=rows(f"""
            SELECT corpus, count(*) AS versions, id IN (TABLE selected_versions) AS whole
            FROM store.corpus_versions WHERE id IN ({AFFECTED_VERSIONS}) OR id IN (TABLE selected_versions)
            GROUP BY 1, 3 ORDER BY 1, 3
        """),
        examples=rows(f"""
            SELECT DISTINCT item_id, text FROM {DELETED_ITEMS}
            JOIN store.texts ON texts.id = text_id JOIN {CORPUS_NAMES} USING (corpus_id)
            WHERE corpus = :name ORDER BY 1, 2 LIMIT {example_count}
        """),
        former_id_holders=rows(f"""
            SELECT DISTINCT item_id, text FROM {KEPT_ITEMS}
            JOIN store.texts ON texts.id = text_id JOIN {CORPUS_NAMES} USING (corpus_id)
            WHERE corpus = :name AND item_id = ANY (:ids) AND NOT EXISTS (
                SELECT FROM store.items JOIN store.corpora USING (version_id)
                WHERE name = :name AND text_id = kept.text_id
            )
        """),
        counts={
            noun: selection.execute(f"SELECT count(*) FROM {clause}").scalar_one()
            for noun, clause in _COUNTED_ROWS.items()
        },
        results=rows("""
            SELECT DISTINCT corpus, detector FROM store.evaluations JOIN selected_evaluations USING (id)
            JOIN store.corpus_versions ON corpus_versions.id = version_id ORDER BY 1, 2
        """),
        models=selection.scalars(
            "SELECT identity FROM store.detectors JOIN selected_detectors USING (id)"
        ),
        corpora_sharing_texts=rows(f"""
            SELECT corpus, count(DISTINCT text_id) AS texts
            FROM {KEPT_ITEMS} JOIN {CORPUS_NAMES} USING (corpus_id)
            WHERE text_id IN (SELECT text_id FROM {DELETED_ITEMS}) GROUP BY 1 ORDER BY 1
        """),
        quoting_ids=_quoting_ids(selection),
        source_files=source_files(f"id IN ({AFFECTED_VERSIONS})"),
        source_specs=selection.scalars(
            f"SELECT source FROM store.corpus_versions WHERE id IN ({AFFECTED_VERSIONS}) ORDER BY id"
        ),
        sheets=selection.scalars(f"""
            SELECT sheet FROM (
                SELECT corpus, sheet FROM store.draws UNION SELECT corpus, path FROM store.sheets
            ) AS sheets WHERE corpus IN ({_AFFECTED_CORPORA})
        """),
        other_source_files=source_files(f"corpus NOT IN ({_AFFECTED_CORPORA})"),
        run_ids=selection.scalars(f"""
            SELECT run_id::text FROM store.corpus_versions WHERE id IN ({AFFECTED_VERSIONS})
            UNION SELECT run_id::text FROM store.frames WHERE version_id IN ({AFFECTED_VERSIONS})
            UNION SELECT run_id::text FROM store.measurements WHERE id IN ({AFFECTED_MEASUREMENTS})
            EXCEPT SELECT NULL
        """),
    )


def _quoting_ids(selection: Selection) -> dict[str, list[str]]:
    """Search every item that stays for a deleted text, in its own text and in its attributes."""
    if not selection.scalars("SELECT id FROM selected_texts LIMIT 1"):
        return {}
    quotes = selection.quotes
    ids_by_corpus: dict[str, set[str]] = {}
    items = selection.stream(f"""
        SELECT corpus, item_id, text || chr(10) || attributes::text FROM {KEPT_ITEMS}
        JOIN store.texts ON texts.id = text_id JOIN {CORPUS_NAMES} USING (corpus_id)
    """)
    for rows in items.partitions(_SEARCHED_AT_ONCE):
        for position in quotes.positions_in_data([content for _, _, content in rows]):
            corpus, item_id, _ = rows[position]
            ids_by_corpus.setdefault(corpus, set()).add(item_id)
    return {corpus: sorted(ids) for corpus, ids in sorted(ids_by_corpus.items())}


def recorded_runs(selection: Selection) -> dict[str, dict[str, Any]]:
    """Return the warehouse's runs by id, in the form of `prefect_records.recorded_runs`."""
    rows = selection.execute("SELECT id::text, parameters, error, outcome FROM store.runs")
    return {
        row.id: {"parameters": [row.parameters, row.outcome], "messages": [row.error or ""]}
        for row in rows
    }
