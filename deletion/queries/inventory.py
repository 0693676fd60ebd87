"""What has been marked, for the user to see and for the search of files and runs."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from .marking import MEASUREMENTS, Marked

_MOST_EXAMPLES = 20
_TOUCHED = "SELECT version_id FROM doomed_items"


@dataclass(frozen=True)
class Inventory:
    corpora: Sequence[Any]
    """Rows of corpus, versions, and whole: whether those versions go altogether."""
    examples: Sequence[Any]
    """Rows of item_id and text, if single texts were asked for."""
    namesakes: Sequence[Any]
    """The same, of texts that stay in the history and once had one of the ids."""
    counts: dict[str, int]
    results: Sequence[Any]
    """Rows of corpus and detector."""
    models: list[str]
    holders: Sequence[Any]
    """Rows of corpus and texts: the other corpora that hold some of the texts."""
    quoting: dict[str, list[str]]
    """For each corpus, the ids of rows that stay and quote a text: retweets, say."""
    own_files: list[str]
    own_sources: list[dict[str, Any]]
    """The specs by which those are read, oldest first."""
    own_sheets: list[str]
    """Where the sheets of the corpora that lose texts were written, and added from."""
    others_files: list[str]
    """What the corpora that lose nothing are read from."""
    run_ids: list[str]


def inventory(marked: Marked) -> Inventory:
    def rows(sql: str) -> Sequence[Any]:
        return marked.run(sql).all()

    def files(condition: str) -> list[str]:
        return marked.column(f"""
            SELECT DISTINCT jsonb_path_query(source, 'strict $.**.path', silent => true) #>> '{{}}'
            FROM store.corpus_versions WHERE {condition}
        """)

    counted = {
        "texts": "doomed_texts",
        "predictions": """store.predictions
            WHERE detector_id IN (TABLE doomed_detectors) OR text_id IN (TABLE doomed_texts)""",
        "raw answers": "doomed_answers",
        "frames": f"store.frames WHERE version_id IN ({_TOUCHED})",
        "added labels": """store.labels WHERE NOT is_repeat AND (corpus, text_id) IN (
            SELECT corpus, text_id FROM store.items JOIN doomed_items USING (version_id, position)
            JOIN store.corpus_versions ON id = version_id)""",
        "measurements": f"({MEASUREMENTS}) AS measured",
        "students": "doomed_students",
        "trained models": "store.trainings WHERE detector_id IN (TABLE doomed_detectors)",
    }
    return Inventory(
        corpora=rows(f"""
            SELECT corpus, count(*) AS versions, id IN (TABLE doomed_versions) AS whole
            FROM store.corpus_versions WHERE id IN ({_TOUCHED}) OR id IN (TABLE doomed_versions)
            GROUP BY 1, 3 ORDER BY 1, 3
        """),
        examples=rows(f"""
            SELECT DISTINCT item_id, text FROM store.items JOIN doomed_items USING (version_id, position)
            JOIN store.texts ON texts.id = text_id
            JOIN store.corpus_versions ON corpus_versions.id = version_id
            WHERE corpus = :name ORDER BY 1, 2 LIMIT {_MOST_EXAMPLES * (marked.request.kind == "texts")}
        """),
        namesakes=rows("""
            SELECT DISTINCT item_id, text FROM store.items JOIN store.texts ON texts.id = text_id
            JOIN store.corpus_versions ON corpus_versions.id = version_id
            LEFT JOIN doomed_items USING (version_id, position)
            WHERE corpus = :name AND item_id = ANY (:ids) AND doomed_items.position IS NULL
              AND text_id NOT IN (
                  SELECT text_id FROM store.items JOIN store.corpora USING (version_id) WHERE name = :name
              )
        """),
        counts={name: rows(f"SELECT count(*) FROM {sql}")[0][0] for name, sql in counted.items()},
        results=rows("""
            SELECT DISTINCT corpus, detector FROM store.evaluations JOIN doomed_evaluations USING (id)
            JOIN store.corpus_versions ON corpus_versions.id = version_id ORDER BY 1, 2
        """),
        models=marked.column(
            "SELECT identity FROM store.detectors JOIN doomed_detectors USING (id)"
        ),
        holders=rows("""
            SELECT corpus, count(DISTINCT text_id) AS texts FROM store.items
            JOIN store.corpus_versions ON id = version_id
            LEFT JOIN doomed_items USING (version_id, position)
            WHERE doomed_items.position IS NULL AND text_id IN (
                SELECT text_id FROM store.items JOIN doomed_items USING (version_id, position)
            )
            GROUP BY 1 ORDER BY 1
        """),
        quoting=_rows_quoting(marked),
        own_files=files(f"id IN ({_TOUCHED})"),
        own_sources=marked.column(
            f"SELECT source FROM store.corpus_versions WHERE id IN ({_TOUCHED}) ORDER BY id"
        ),
        own_sheets=marked.column(f"""
            SELECT sheet FROM (
                SELECT corpus, sheet FROM store.draws UNION SELECT corpus, path FROM store.sheets
            ) AS sheets WHERE corpus IN (SELECT corpus FROM store.corpus_versions WHERE id IN ({_TOUCHED}))
        """),
        others_files=files(
            f"corpus NOT IN (SELECT corpus FROM store.corpus_versions WHERE id IN ({_TOUCHED}))"
        ),
        run_ids=marked.column(f"""
            SELECT run_id::text FROM store.corpus_versions WHERE id IN ({_TOUCHED})
            UNION SELECT run_id::text FROM store.frames WHERE version_id IN ({_TOUCHED})
            UNION SELECT run_id::text FROM store.measurements WHERE id IN ({MEASUREMENTS})
            EXCEPT SELECT NULL
        """),
    )


def _rows_quoting(marked: Marked) -> dict[str, list[str]]:
    if not marked.column("SELECT id FROM doomed_texts LIMIT 1"):
        return {}
    quotes, found = marked.quotes, {}
    for row in marked.streamed("""
        SELECT corpus, item_id, text, attributes::text FROM store.items
        JOIN store.texts ON texts.id = text_id JOIN store.corpus_versions ON corpus_versions.id = version_id
        LEFT JOIN doomed_items USING (version_id, position) WHERE doomed_items.position IS NULL
    """):
        if quotes.are_in_data(f"{row.text}\n{row.attributes}"):
            found.setdefault(row.corpus, set()).add(row.item_id)
    return {corpus: sorted(ids) for corpus, ids in sorted(found.items())}


def recorded_runs(marked: Marked) -> dict[str, dict[str, Any]]:
    """In the form of Prefect's records."""
    rows = marked.run("SELECT id::text, parameters, error, outcome FROM store.runs")
    return {
        row.id: {"parameters": [row.parameters, row.outcome], "said": [row.error or ""]}
        for row in rows
    }
