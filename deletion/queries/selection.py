"""Selecting the rows that a deletion removes, without changing anything that is stored.

Their keys are collected in temporary tables named `selected_*`, which the other queries join.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from sqlalchemy import Connection, CursorResult, text

from ...core.errors import UserError, suggest_choices
from ...core.hashing import digest, text_digest
from ...core.wording import format_list
from ...corpora.arrangement import ItemArrays, training_hash
from ...corpora.queries.contents import VersionContents, load_corpus
from ...corpora.queries.versions import CorpusVersion, current_version, get_version
from ..quotations import QuoteFinder, normalized_words
from ..request import DeletionRequest

_DESCENDANTS = """
    WITH RECURSIVE found AS (
        SELECT id FROM store.corpus_versions WHERE {}
        UNION SELECT child.id FROM store.corpus_versions AS child JOIN found ON parent_version_id = found.id
    ) TABLE found
"""
"""The versions that meet a condition, and all versions that are derived from them."""
AFFECTED_MEASUREMENTS = """
    SELECT measurements.id FROM store.measurements
    JOIN store.evaluations ON evaluations.id = evaluation_id
    WHERE evaluation_id IN (TABLE selected_evaluations)
       OR version_id IN (TABLE selected_affected_versions)
"""
AFFECTED_VERSIONS = "TABLE selected_affected_versions"
"""The versions that lose any item."""
DELETED_ITEMS = "store.item_rows JOIN selected_items USING (item_key)"
KEPT_ITEMS = """(
    SELECT * FROM store.item_rows AS own
    WHERE NOT EXISTS (SELECT FROM selected_items WHERE item_key = own.item_key)
) AS kept"""
CORPUS_NAMES = "(SELECT DISTINCT corpus_id, corpus FROM store.corpus_versions) AS names"
_MIN_JACCARD_SIMILARITY = 0.7
_MODEL = "spec - '{emotions,implementation,grouped,part}'::text[]"
"""A detector's spec without the fields that differ between the uses of one model."""
_TEMPORARY_TABLES = {
    "versions": "id bigint PRIMARY KEY",
    "texts": "id bigint PRIMARY KEY",
    "detectors": "id bigint PRIMARY KEY",
    "evaluations": "id bigint PRIMARY KEY",
    "students": "name text PRIMARY KEY",
    "answers": "key bytea PRIMARY KEY",
    "attempts": "corpus text, subject text, answer_key bytea",
    "items": "item_key bigint PRIMARY KEY",
    "affected_versions": "id bigint PRIMARY KEY",
}


@dataclass
class Selection:
    """The rows that a deletion removes, held in the temporary tables of one transaction."""

    connection: Connection
    request: DeletionRequest
    training_hashes: dict[int, str] = field(default_factory=dict)
    """For each version that loses only some texts, its training hash without them."""
    content_hashes: dict[int, str] = field(default_factory=dict)
    """For the derived ones among those, the content hash that deriving them again would give."""

    def execute(self, sql: str, **values: Any) -> CursorResult[*tuple[Any, ...]]:
        """Execute a statement, in which `:name` and `:ids` are those of the request."""
        request_values = {"name": self.request.name, "ids": list(self.request.ids)}
        return self.connection.execute(text(sql), request_values | values)

    def scalars(self, sql: str, **values: Any) -> list[Any]:
        """Execute a query, and return its first column."""
        return list(self.execute(sql, **values).scalars())

    def stream(self, sql: str) -> CursorResult[*tuple[Any, ...]]:
        """Execute a query without parameters, and fetch its rows in batches."""
        return self.connection.execute(text(sql).execution_options(yield_per=5000))

    def add(self, table: str, select: str, **values: Any) -> None:
        """Insert the rows of a query into `selected_<table>`."""
        self.execute(f"INSERT INTO selected_{table} {select} ON CONFLICT DO NOTHING", **values)
        self.execute(f"ANALYZE selected_{table}")  # Autovacuum does not see temporary tables.

    @cached_property
    def quotes(self) -> QuoteFinder:
        """A finder for the texts that leave the warehouse. Use it only once they are selected."""
        rows = self.stream("SELECT text FROM store.texts JOIN selected_texts USING (id)")
        return QuoteFinder(row.text for row in rows)

    @cached_property
    def item_text_hashes(self) -> set[int]:
        """The `hash` of each text that leaves a corpus, even if another corpus still holds it."""
        rows = self.stream(
            f"SELECT text FROM store.texts WHERE id IN (SELECT text_id FROM {DELETED_ITEMS})"
        )
        return {hash(row.text) for row in rows}

    def keeps_any(self, texts: Collection[str]) -> bool:
        """Return whether any of these texts is stored, and stays stored."""
        sql = """
            SELECT id FROM store.texts WHERE digest = ANY (:digests)
              AND NOT EXISTS (SELECT FROM selected_texts WHERE id = texts.id)
        """
        digests = [bytes.fromhex(text_digest(content)) for content in texts]
        return bool(self.scalars(sql, digests=digests))


def select_rows(connection: Connection, request: DeletionRequest) -> Selection:
    """Select everything that a request deletes, and refuse a request for something unknown."""
    selection = Selection(connection, request)
    for name, columns in _TEMPORARY_TABLES.items():
        selection.execute(f"CREATE TEMPORARY TABLE selected_{name} ({columns}) ON COMMIT DROP")
    if request.kind == "detector":
        _select_detector(selection)
    else:
        _check_corpus_is_stored(selection)
        if request.kind == "texts":
            _select_items(selection)
        else:
            selection.add("versions", _DESCENDANTS.format("corpus = :name"))
        _select_texts(selection)
        _select_students(selection)
        _select_models(selection)
        _select_attempts(selection)
    _select_answers(selection)
    return selection


def _check_corpus_is_stored(selection: Selection) -> None:
    name = selection.request.name
    known = selection.scalars("SELECT DISTINCT corpus FROM store.corpus_versions ORDER BY 1")
    if name not in known:
        raise UserError(f"No corpus '{name}' is stored. {suggest_choices(name, known)}")


def _select_detector(selection: Selection) -> None:
    """Select a detector's evaluations and models, except the models that another name also uses.

    A distilled student's selection includes its teacher's answers.
    """
    selection.add("evaluations", "SELECT id FROM store.evaluations WHERE detector = :name")
    selection.add("students", "SELECT name FROM store.students WHERE name = :name")
    selection.add(
        "detectors",
        f"""
        WITH of_students AS (
            SELECT name, unnest(ARRAY[own.id, teacher.id]) AS id FROM store.students
            JOIN store.detectors AS own ON own.spec ->> 'student' = students.spec #>> '{{teaching,key}}'
            LEFT JOIN store.detectors AS teacher ON teacher.identity = own.spec ->> 'taught_by'
            UNION SELECT name, (spec #>> '{{teaching,teacher_id}}')::int FROM store.students
        ), named AS (
            SELECT detector_id FROM store.evaluations WHERE detector = :name
            UNION SELECT detector_id FROM store.trainings JOIN store.runs ON runs.id = run_id
            WHERE parameters ->> 'detector' = :name
            UNION SELECT detector_id FROM store.batches JOIN store.runs ON runs.id = run_id
            WHERE flow = 'distill' AND parameters ->> 'name' = :name
            UNION SELECT id FROM of_students WHERE name = :name
        ), kept AS (
            SELECT * FROM store.detectors WHERE id IN (
                SELECT detector_id FROM store.evaluations WHERE detector <> :name
                UNION SELECT id FROM of_students WHERE name <> :name
            )
        )
        SELECT id FROM store.detectors
        WHERE {_MODEL} IN (SELECT {_MODEL} FROM store.detectors WHERE id IN (TABLE named))
          AND id NOT IN (SELECT id FROM kept)
          AND (spec ? 'grouped' OR {_MODEL} NOT IN (SELECT {_MODEL} FROM kept WHERE spec ? 'grouped'))
          AND NOT (spec ? 'part' AND {_MODEL} IN (SELECT {_MODEL} FROM kept JOIN of_students USING (id)
                                                  WHERE name <> :name))
        """,
    )
    selected = "TABLE selected_evaluations UNION TABLE selected_detectors"
    if not selection.scalars(selected) and not selection.scalars("TABLE selected_students"):
        known = selection.scalars("SELECT DISTINCT detector FROM store.evaluations ORDER BY 1")
        name = selection.request.name
        raise UserError(f"Nothing is stored of a detector '{name}'. {suggest_choices(name, known)}")


def _requested_text_ids(selection: Selection, current_version_id: int) -> list[int]:
    """Return the texts that have the requested item ids now, and their earlier forms.

    An earlier form has since left the corpus, and had the same id or nearly the same words. In a
    version whose ids are row numbers, which shift, an id counts only if no current text has it.
    """
    current_items = selection.execute(
        """
        SELECT item_id, text_id, text FROM store.items JOIN store.texts ON texts.id = text_id
        WHERE version_id = :id AND item_id = ANY (:ids)
        """,
        id=current_version_id,
    ).all()
    requested_ids = set(selection.request.ids)
    former_ids = requested_ids - {item.item_id for item in current_items}
    current_words = [set(normalized_words(item.text)) for item in current_items]

    def is_earlier_form(item: Any) -> bool:
        if item.item_id in former_ids or _is_similar_to_any(item.text, current_words):
            return True
        return item.item_id in requested_ids and _had_a_real_id(selection, item.item_key)

    departed_items = selection.execute(
        f"""
        SELECT item_key, item_id, text_id, text FROM store.item_rows JOIN store.texts ON texts.id = text_id
        WHERE corpus_id IN (SELECT corpus_id FROM {CORPUS_NAMES} WHERE corpus = :name) AND text_id IN (
            SELECT text_id FROM store.item_rows JOIN {CORPUS_NAMES} USING (corpus_id) WHERE corpus = :name
            EXCEPT SELECT text_id FROM store.items WHERE version_id = :id
        )
        """,
        id=current_version_id,
    )
    earlier_forms = list(filter(is_earlier_form, departed_items))
    unknown_ids = sorted(former_ids - {item.item_id for item in earlier_forms})
    if unknown_ids:
        name = selection.request.name
        raise UserError(
            f"{name} has no text with the id {format_list(unknown_ids)}. Nothing was deleted."
        )
    return [item.text_id for item in (*current_items, *earlier_forms)]


def _had_a_real_id(selection: Selection, item_key: int) -> bool:
    """Return whether an item is in any version whose ids are not row numbers."""
    are_row_numbers = """
        SELECT bool_and(item_id = position::text)
            OR bool_and(item_id ~ '^[0-9]{1,8}$') AND max(length(item_id)) <= length(count(*)::text) + 1
        FROM store.items WHERE version_id = :id
    """
    holders = selection.scalars(
        "SELECT version_id FROM store.items WHERE item_key = :key", key=item_key
    )
    return not all(selection.scalars(are_row_numbers, id=holder)[0] for holder in holders)


def _is_similar_to_any(content: str, word_sets: list[set[str]]) -> bool:
    """Return whether a text's set of words has a high Jaccard similarity to any of these sets."""
    words = set(normalized_words(content))
    return any(
        len(words & other) > _MIN_JACCARD_SIMILARITY * len(words | other) for other in word_sets
    )


def _select_items(selection: Selection) -> None:
    """Select the requested texts in every version of the corpus, and in those derived from it.

    An old or derived version that would lose all of its texts or its scored split is selected whole.
    """
    name = selection.request.name
    current = current_version(name)
    selection.add(
        "items",
        f"""
        SELECT item_key FROM store.item_rows AS own
        WHERE (text_id = ANY (:texts) OR origin_text_id = ANY (:texts)) AND EXISTS (
            SELECT FROM store.items WHERE item_key = own.item_key
              AND version_id IN ({_DESCENDANTS.format("corpus = :name")})
        )
        """,
        texts=_requested_text_ids(selection, current.id if current else 0),
    )
    selection.add(
        "affected_versions",
        "SELECT version_id FROM store.items JOIN selected_items USING (item_key)",
    )
    deleted_keys = selection.scalars("TABLE selected_items")
    for version_id in selection.scalars(AFFECTED_VERSIONS):
        version = get_version(version_id)
        if _hash_remainder(selection, version, deleted_keys):
            continue
        if current and current.id == version_id:
            raise UserError(f"That would leave {name} or a split of it empty. Delete the corpus.")
        selection.add("versions", _DESCENDANTS.format("id = :id"), id=version_id)
    for version_id in selection.scalars("TABLE selected_versions"):
        selection.training_hashes.pop(version_id, None)


def _hash_remainder(selection: Selection, version: CorpusVersion, deleted_keys: list[int]) -> bool:
    """Record a version's hashes without some items, and return whether it can stay without them."""
    contents = VersionContents(selection.connection, version)
    is_kept = ~np.isin(contents.keys, deleted_keys)
    if not is_kept.any():
        return False
    before = ItemArrays.read(selection.connection, contents.keys)
    after = ItemArrays.read(selection.connection, contents.keys[is_kept])
    if after.scored_split != version.scored_split:
        return False

    gold = contents.labels_by_row
    covered_before = before.keys[before.training_hash_rows(gold)]
    if np.array_equal(covered_before, after.keys[after.training_hash_rows(gold[is_kept])]):
        new_hash = version.training_hash
    elif version.emotions:
        new_hash = training_hash(after, gold[is_kept], version.task, version.group_column)
    else:
        # No model is trained on a corpus without labels, so its texts need not be read again.
        new_hash = digest([version.training_hash, np.flatnonzero(~is_kept).tolist()])
    selection.training_hashes[version.id] = new_hash
    if version.source.keys() & {"grouping", "translation"}:
        selection.content_hashes[version.id] = load_corpus(version).subset(is_kept).content_hash()
    return True


def _select_texts(selection: Selection) -> None:
    """Select the items that only selected versions hold, and the texts that no other item uses."""
    selection.add("affected_versions", "TABLE selected_versions")
    selection.add(
        "items",
        """
        WITH corpora AS (SELECT corpus_id FROM store.corpus_versions JOIN selected_versions USING (id))
        SELECT item_key FROM store.item_rows WHERE corpus_id IN (TABLE corpora)
        EXCEPT SELECT item_key FROM store.items JOIN store.corpus_versions ON id = version_id
        WHERE corpus_id IN (TABLE corpora) AND id NOT IN (TABLE selected_versions)
        """,
    )
    selection.add(
        "texts",
        f"""
        SELECT unnest(ARRAY[text_id, origin_text_id]) FROM {DELETED_ITEMS}
        EXCEPT SELECT unnest(ARRAY[text_id, origin_text_id]) FROM {KEPT_ITEMS}
        """,
    )


def _select_students(selection: Selection) -> None:
    """Select the distilled students that need a selected version, and the affected students' models.

    A student whose corpus only loses some texts stays, and is trained again when it is next used.
    """
    selection.add(
        "students",
        """
        SELECT name FROM store.students JOIN store.lessons ON id = lesson_id, selected_versions AS gone
        WHERE version_id = gone.id OR spec #> '{teaching,labelled}' @> to_jsonb(gone.id)
        """,
    )
    selection.add(
        "detectors",
        """
        SELECT id FROM store.detectors WHERE spec ? 'taught_by'
           AND (spec ->> 'corpus_version')::int IN (TABLE selected_affected_versions)
        """,
    )


def _select_models(selection: Selection) -> None:
    """Select the models that were trained on deleted texts, and the evaluations that depend on them.

    A model stays if another version has exactly the same training texts.
    """
    versions = selection.execute("SELECT id, training_hash FROM store.corpus_versions")
    hashes_before = {version.id: version.training_hash for version in versions}
    hashes_after = hashes_before | selection.training_hashes
    for version_id in selection.scalars("TABLE selected_versions"):
        hashes_after.pop(version_id, None)
    selection.add(
        "detectors",
        """
        SELECT id FROM store.detectors
        WHERE spec ->> 'training_data' = ANY (:lost) OR spec -> 'also_trained_on' ?| CAST(:lost AS text[])
           OR (spec ->> 'corpus_version')::int IN (TABLE selected_versions)
        """,
        lost=list(set(hashes_before.values()) - set(hashes_after.values())),
    )
    selection.add(
        "evaluations",
        """
        SELECT evaluations.id FROM store.evaluations
        JOIN store.detectors ON detectors.id = detector_id
        JOIN store.corpus_versions AS versions ON versions.id = version_id
        WHERE version_id IN (TABLE selected_versions) OR detector_id IN (TABLE selected_detectors)
           OR version_id = ANY (:changed) AND spec ->> 'training_data' = versions.training_hash
        """,
        changed=[
            version_id
            for version_id, new_hash in hashes_after.items()
            if new_hash != hashes_before[version_id]
        ],
    )


def _select_attempts(selection: Selection) -> None:
    """Select the attempts to translate or generate the texts, including the rejected ones."""
    selection.add(
        "attempts",
        f"""
        WITH items AS (
            SELECT item_id, text_id FROM {DELETED_ITEMS}
        ), texts AS (SELECT * FROM store.texts JOIN selected_texts USING (id))
        SELECT corpus, subject, answer_key FROM store.attempts
        WHERE corpus IN (
            SELECT corpus FROM store.corpus_versions GROUP BY 1
            HAVING bool_and(id IN (TABLE selected_versions))
        )
        UNION SELECT corpus, subject, answer_key FROM store.attempts
        WHERE text IN (SELECT text FROM texts)
        UNION SELECT attempts.corpus, subject, answer_key FROM store.attempts
        JOIN items ON item_id = subject JOIN store.texts AS own ON own.id = text_id
        JOIN store.answers ON key = answer_key
        WHERE strpos(replace(prompt, U&'\\200B', ''), replace(own.text, U&'\\200B', '')) > 0
          AND (own.id IN (TABLE selected_texts) OR attempts.corpus IN (
              SELECT corpus FROM store.corpus_versions
              WHERE id IN ({_DESCENDANTS.format("corpus = :name")})
          ))
        """,
    )
    # A text may have left its own corpus earlier, while another still held it.
    rejected = """
        SELECT key, prompt FROM store.answers
        WHERE key IN (SELECT answer_key FROM store.attempts WHERE rejection IS NOT NULL)
    """
    quotes = selection.quotes
    keys = [key for key, prompt in selection.stream(rejected) if quotes.found_in_data(prompt)]
    selection.add(
        "attempts",
        """
        SELECT corpus, subject, answer_key FROM store.attempts
        WHERE answer_key = ANY (CAST(:keys AS bytea[])) EXCEPT TABLE selected_attempts
        """,
        keys=keys,
    )


def _select_answers(selection: Selection) -> None:
    """Select the raw LLM answers that only selected rows use, and unused ones that quote a text."""
    is_doomed = "(detector_id IN (TABLE selected_detectors) OR text_id IN (TABLE selected_texts))"
    selection.add(
        "answers",
        f"""
        SELECT answer_key FROM (
            SELECT answer_key, {is_doomed} AS goes FROM store.predictions WHERE answer_key IS NOT NULL
            UNION ALL SELECT answer_key, doomed.corpus IS NOT NULL
            FROM store.attempts LEFT JOIN selected_attempts AS doomed USING (corpus, subject, answer_key)
        ) AS uses GROUP BY 1 HAVING bool_and(goes)
        """,
    )
    unused = """
        SELECT key, prompt, text, reasoning FROM store.answers
        WHERE prompt <> '' AND NOT EXISTS (SELECT FROM store.predictions WHERE answer_key = key)
          AND NOT EXISTS (SELECT FROM store.attempts WHERE answer_key = key)
    """
    quotes = selection.quotes
    keys = [
        key
        for key, *contents in selection.stream(unused)
        if quotes.found_in_message("\n".join(filter(None, contents)))
    ]
    selection.add("answers", "SELECT unnest(CAST(:keys AS bytea[]))", keys=keys)
