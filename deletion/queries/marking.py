"""Marks what a deletion takes, in temporary tables named `doomed_*`. It changes nothing."""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from sqlalchemy import Connection, CursorResult, text

from ...core.errors import UserError, suggest_choices
from ...core.hashing import text_digest
from ...core.wording import format_list
from ...corpora.queries.versions import current_version, get_version, load_corpus
from ..quotations import Quotes, words_of
from ..request import DeletionRequest

_DESCENDANTS = """
    WITH RECURSIVE found AS (
        SELECT id FROM store.corpus_versions WHERE {}
        UNION SELECT child.id FROM store.corpus_versions AS child JOIN found ON parent_version_id = found.id
    ) TABLE found
"""
MEASUREMENTS = """
    SELECT measurements.id FROM store.measurements
    JOIN store.evaluations ON evaluations.id = evaluation_id
    WHERE evaluation_id IN (TABLE doomed_evaluations)
       OR version_id IN (SELECT version_id FROM doomed_items)
"""
_LEAST_LIKENESS = 0.7
_MODEL = "spec - '{emotions,implementation,grouped,part}'::text[]"


@dataclass
class Marked:
    connection: Connection
    request: DeletionRequest
    training_hashes: dict[int, str] = field(default_factory=dict)
    """For each version that only loses some texts, its hash without them."""
    content_hashes: dict[int, str] = field(default_factory=dict)
    """For those that are derived, and will be derived again from what is left."""

    def run(self, sql: str, **values: Any) -> CursorResult[*tuple[Any, ...]]:
        given = {"name": self.request.name, "ids": list(self.request.ids)}
        return self.connection.execute(text(sql), given | values)

    def column(self, sql: str, **values: Any) -> list[Any]:
        return list(self.run(sql, **values).scalars())

    def add(self, table: str, select: str, **values: Any) -> None:
        self.run(f"INSERT INTO doomed_{table} {select} ON CONFLICT DO NOTHING", **values)
        self.run(f"ANALYZE doomed_{table}")

    @cached_property
    def quotes(self) -> Quotes:
        texts = self.streamed("SELECT text FROM store.texts JOIN doomed_texts USING (id)")
        return Quotes(row.text for row in texts)

    @cached_property
    def item_texts(self) -> set[int]:
        """Hashes of the texts that leave a corpus, whether or not another corpus holds them."""
        texts = self.streamed("""
            SELECT text FROM store.texts WHERE id IN (
                SELECT text_id FROM store.items JOIN doomed_items USING (version_id, position)
            )
        """)
        return {hash(row.text) for row in texts}

    def keeps_any(self, texts: Collection[str]) -> bool:
        """Whether one of these texts is stored, and stays."""
        sql = """
            SELECT id FROM store.texts WHERE digest = ANY (:digests)
              AND NOT EXISTS (SELECT FROM doomed_texts WHERE id = texts.id)
        """
        return bool(self.column(sql, digests=[bytes.fromhex(text_digest(each)) for each in texts]))

    def streamed(self, sql: str) -> CursorResult[*tuple[Any, ...]]:
        return self.connection.execute(text(sql).execution_options(yield_per=5000))


def mark(connection: Connection, request: DeletionRequest) -> Marked:
    marked = Marked(connection, request)
    tables: dict[str, str] = dict.fromkeys(
        ("versions", "texts", "detectors", "evaluations"), "id bigint PRIMARY KEY"
    )
    tables["students"] = "name text PRIMARY KEY"
    tables["answers"] = "key bytea PRIMARY KEY"
    tables["attempts"] = "corpus text, subject text, answer_key bytea"
    tables["items"] = "version_id int, position int, PRIMARY KEY (version_id, position)"
    for name, columns in tables.items():
        marked.run(f"CREATE TEMPORARY TABLE doomed_{name} ({columns}) ON COMMIT DROP")
    if request.kind == "detector":
        _mark_detector(marked)
    else:
        known = marked.column("SELECT DISTINCT corpus FROM store.corpus_versions ORDER BY 1")
        if request.name not in known:
            raise UserError(
                f"No corpus '{request.name}' is stored. {suggest_choices(request.name, known)}"
            )
        if request.kind == "texts":
            _mark_items(marked)
        else:
            marked.add("versions", _DESCENDANTS.format("corpus = :name"))
        _mark_texts(marked)
        _mark_students(marked)
        _mark_models(marked)
        _mark_attempts(marked)
    _mark_answers(marked)
    return marked


def _mark_detector(marked: Marked) -> None:
    """What another name also stands for stays. A student takes its teacher's answers along."""
    marked.add("evaluations", "SELECT id FROM store.evaluations WHERE detector = :name")
    marked.add("students", "SELECT name FROM store.students WHERE name = :name")
    marked.add(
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
    found = "TABLE doomed_evaluations UNION TABLE doomed_detectors"
    if not marked.column(found) and not marked.column("TABLE doomed_students"):
        known = marked.column("SELECT DISTINCT detector FROM store.evaluations ORDER BY 1")
        name = marked.request.name
        raise UserError(f"Nothing is stored of a detector '{name}'. {suggest_choices(name, known)}")


def _named_texts(marked: Marked, current_id: int) -> list[int]:
    """Those that have these ids now, and their earlier forms: the texts that have since left the
    corpus, and had the same id or nearly the same words. Row numbers shift, so they tell nothing.
    """
    items = """
        SELECT DISTINCT item_id, text_id, text, version_id FROM store.items
        JOIN store.corpus_versions AS versions ON versions.id = version_id
        JOIN store.texts ON texts.id = text_id WHERE corpus = :name AND
    """
    now = marked.run(f"{items} version_id = :id AND item_id = ANY (:ids)", id=current_id).all()
    has_left = "text_id NOT IN (SELECT text_id FROM store.items WHERE version_id = :id)"
    numbered = marked.column("""
        SELECT version_id FROM store.items JOIN store.corpus_versions ON id = version_id
        WHERE corpus = :name GROUP BY 1 HAVING bool_and(item_id = position::text)
            OR bool_and(item_id ~ '^[0-9]{1,8}$') AND max(length(item_id)) <= length(count(*)::text) + 1
    """)
    only_before = {*marked.request.ids} - {row.item_id for row in now}
    words = [set(words_of(row.text)) for row in now]
    before = [
        row
        for row in marked.run(f"{items} {has_left}", id=current_id)
        if row.item_id in (only_before if row.version_id in numbered else marked.request.ids)
        or _is_like_any(set(words_of(row.text)), words)
    ]
    if unknown := sorted(only_before - {row.item_id for row in before}):
        name = marked.request.name
        raise UserError(
            f"{name} has no text with the id {format_list(unknown)}. Nothing was deleted."
        )
    return [row.text_id for row in (*now, *before)]


def _is_like_any(words: set[str], others: list[set[str]]) -> bool:
    return any(len(words & other) > _LEAST_LIKENESS * len(words | other) for other in others)


def _mark_items(marked: Marked) -> None:
    name, current = marked.request.name, current_version(marked.request.name)
    marked.add(
        "items",
        f"""
        SELECT version_id, position FROM store.items
        WHERE version_id IN ({_DESCENDANTS.format("corpus = :name")})
          AND (text_id = ANY (:texts) OR origin_text_id = ANY (:texts))
        """,
        texts=_named_texts(marked, current.id if current else 0),
    )
    touched = "SELECT version_id, array_agg(position) FROM doomed_items GROUP BY 1"
    for version_id, positions in marked.run(touched).all():
        whole = load_corpus(version := get_version(version_id))
        rest = whole.subset(~np.isin(np.arange(version.texts) + 1, positions))
        if len(rest.items) and rest.scored_split() == version.scored_split:
            if version.source.keys() & {"grouping", "translation"}:
                marked.content_hashes[version_id] = rest.content_hash()
            is_same = rest.training_hash() == whole.training_hash()
            marked.training_hashes[version_id] = (
                version.training_hash if is_same else rest.training_hash()
            )
        elif current and current.id == version_id:
            raise UserError(f"That would leave {name} or a split of it empty. Delete the corpus.")
        else:
            marked.add("versions", _DESCENDANTS.format("id = :id"), id=version_id)
    for version_id in marked.column("TABLE doomed_versions"):
        marked.training_hashes.pop(version_id, None)


def _mark_texts(marked: Marked) -> None:
    marked.add(
        "items",
        "SELECT version_id, position FROM store.items WHERE version_id IN (TABLE doomed_versions)",
    )
    marked.add(
        "texts",
        """
        SELECT unnest(ARRAY[text_id, origin_text_id]) FROM store.items
        JOIN doomed_items USING (version_id, position)
        EXCEPT SELECT unnest(ARRAY[text_id, origin_text_id]) FROM store.items
        WHERE NOT EXISTS (
            SELECT FROM doomed_items AS doomed
            WHERE (doomed.version_id, doomed.position) = (items.version_id, items.position)
        )
        """,
    )


def _mark_students(marked: Marked) -> None:
    """A student goes with a corpus that it needs. When texts go, its models do, and it learns again."""
    marked.add(
        "students",
        """
        SELECT name FROM store.students JOIN store.lessons ON id = lesson_id, doomed_versions AS gone
        WHERE version_id = gone.id OR spec #> '{teaching,labelled}' @> to_jsonb(gone.id)
        """,
    )
    marked.add(
        "detectors",
        """
        SELECT id FROM store.detectors WHERE spec ? 'taught_by'
           AND (spec ->> 'corpus_version')::int IN (SELECT version_id FROM doomed_items)
        """,
    )


def _mark_models(marked: Marked) -> None:
    """A model stays if another corpus has the very same training texts."""
    before = {
        id_: hash_
        for id_, hash_ in marked.run("SELECT id, training_hash FROM store.corpus_versions")
    }
    gone = marked.column("TABLE doomed_versions")
    after = {
        id_: hash_ for id_, hash_ in (before | marked.training_hashes).items() if id_ not in gone
    }
    marked.add(
        "detectors",
        """
        SELECT id FROM store.detectors
        WHERE spec ->> 'training_data' = ANY (:lost) OR spec -> 'also_trained_on' ?| CAST(:lost AS text[])
           OR (spec ->> 'corpus_version')::int IN (TABLE doomed_versions)
        """,
        lost=list({*before.values()} - {*after.values()}),
    )
    marked.add(
        "evaluations",
        """
        SELECT evaluations.id FROM store.evaluations
        JOIN store.detectors ON detectors.id = detector_id
        JOIN store.corpus_versions AS versions ON versions.id = version_id
        WHERE version_id IN (TABLE doomed_versions) OR detector_id IN (TABLE doomed_detectors)
           OR version_id = ANY (:changed) AND spec ->> 'training_data' = versions.training_hash
        """,
        changed=[id_ for id_, hash_ in after.items() if hash_ != before[id_]],
    )


def _mark_attempts(marked: Marked) -> None:
    """Also the translations that were rejected, which no corpus holds."""
    marked.add(
        "attempts",
        f"""
        WITH items AS (
            SELECT items.*, corpus FROM store.items JOIN doomed_items USING (version_id, position)
            JOIN store.corpus_versions ON id = version_id
        ), texts AS (SELECT * FROM store.texts JOIN doomed_texts USING (id))
        SELECT corpus, subject, answer_key FROM store.attempts
        WHERE corpus IN (
            SELECT corpus FROM store.corpus_versions GROUP BY 1
            HAVING bool_and(id IN (TABLE doomed_versions))
        )
        UNION SELECT corpus, subject, answer_key FROM store.attempts
        WHERE text IN (SELECT text FROM texts)
        UNION SELECT attempts.corpus, subject, answer_key FROM store.attempts
        JOIN items ON item_id = subject JOIN store.texts AS own ON own.id = text_id
        JOIN store.answers ON key = answer_key
        WHERE strpos(replace(prompt, U&'\\200B', ''), replace(own.text, U&'\\200B', '')) > 0
          AND (own.id IN (TABLE doomed_texts) OR attempts.corpus IN (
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
    quotes = marked.quotes
    keys = [key for key, prompt in marked.streamed(rejected) if quotes.are_in_data(prompt)]
    marked.add(
        "attempts",
        """
        SELECT corpus, subject, answer_key FROM store.attempts
        WHERE answer_key = ANY (CAST(:keys AS bytea[])) EXCEPT TABLE doomed_attempts
        """,
        keys=keys,
    )


def _mark_answers(marked: Marked) -> None:
    is_doomed = "(detector_id IN (TABLE doomed_detectors) OR text_id IN (TABLE doomed_texts))"
    marked.add(
        "answers",
        f"""
        SELECT answer_key FROM (
            SELECT answer_key, {is_doomed} AS goes FROM store.predictions WHERE answer_key IS NOT NULL
            UNION ALL SELECT answer_key, doomed.corpus IS NOT NULL
            FROM store.attempts LEFT JOIN doomed_attempts AS doomed USING (corpus, subject, answer_key)
        ) AS uses GROUP BY 1 HAVING bool_and(goes)
        """,
    )
    unused = """
        SELECT key, prompt, text, reasoning FROM store.answers
        WHERE prompt <> '' AND NOT EXISTS (SELECT FROM store.predictions WHERE answer_key = key)
          AND NOT EXISTS (SELECT FROM store.attempts WHERE answer_key = key)
    """
    quotes = marked.quotes
    keys = [
        key
        for key, *said in marked.streamed(unused)
        if quotes.are_in_message("\n".join(filter(None, said)))
    ]
    marked.add("answers", "SELECT unnest(CAST(:keys AS bytea[]))", keys=keys)
