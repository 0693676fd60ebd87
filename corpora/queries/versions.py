"""The rows of `store.corpus_versions`, and which version of each corpus is the current one."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np
from sqlalchemy import ColumnElement, Connection, func, select, text

from ...core.corpus import DetectionTask, TextSelection, TrainingData
from ...core.labels import LabelOrigin, normalize_name
from ...db import tables
from ...db.connection import advisory_lock, lock_until_commit, query, transaction
from ..text_sample import SAMPLE_TEXTS
from .texts import read_texts

_locked: ContextVar[frozenset[str]] = ContextVar("locked_corpora", default=frozenset())


@dataclass(frozen=True)
class CorpusVersion:
    """A row of `store.corpus_versions`: what is known about a version, without its items."""

    id: int
    corpus: str
    corpus_id: int
    """What its corpus's rows are stored under, which renaming does not change."""
    version: int
    language: str
    emotions: list[str]
    single_label: bool
    has_neutral: bool
    members: dict[str, list[str]]
    is_sample: bool
    """Whether it is partial: translated or generated with a limit on its texts."""
    label_origin: LabelOrigin
    credit: str
    terms: str
    source: dict[str, Any]
    texts: int
    scored_texts: int
    labelled_texts: int
    """The number of scored texts that have labels."""
    group_column: str | None
    folds_hash: str | None
    scored_split: str | None
    content_hash: str
    read_hash: str | None
    """The content hash before labels were added from sheets, or None if none were."""
    nul_bytes_removed: int
    training_hash: str
    status: str
    reason: str | None
    last_sheet_id: int | None
    """The corpus's latest sheet of added labels when this version was stored."""
    encodings: dict[str, str]
    attributes: list[str]
    """The names of its items' attributes."""
    splits: list[str]
    parent_version_id: int | None
    """The version that it was translated or grouped from."""
    reading: dict[str, Any] | None = field(repr=False)
    """What was read to make it, as a `corpora.reading.Reading`."""

    @property
    def task(self) -> DetectionTask:
        """What a detector is asked to do on this version."""
        return DetectionTask(
            language=self.language,
            emotions=tuple(self.emotions),
            single_label=self.single_label,
            has_neutral=self.has_neutral,
            members=self.members,
        )

    @property
    def can_be_read_again(self) -> bool:
        """Whether its source names the files or the query that it was read from."""
        return "files" in self.source or "query" in self.source

    def has_query(self, sql: str | None) -> bool:
        """Return whether it was read by this query."""
        return sql is not None and self.source.get("query") == sql

    def selection(self, limit: int | None = None) -> TextSelection:
        """Return the selection of at most `limit` scored texts, or of all.

        A limit that leaves some texts out takes only labelled ones, if there are any.
        """
        labelled = self.labelled_texts
        if limit is None or limit >= self.scored_texts:
            return TextSelection(labelled, self.scored_texts - labelled)
        return TextSelection(min(limit, labelled), 0) if labelled else TextSelection(0, limit)


@contextmanager
def corpus_lock(corpus: str) -> Iterator[None]:
    """Let one run at a time change a corpus's texts or labels. The lock is re-entrant."""
    held = _locked.get()
    with nullcontext() if corpus in held else advisory_lock(f"change {corpus}"):
        token = _locked.set(held | {corpus})
        try:
            yield
        finally:
            _locked.reset(token)


def get_version(version_id: int) -> CorpusVersion:
    """Return the version with this id, which must exist."""
    with transaction() as connection:
        (version,) = _versions_where(connection, tables.corpus_versions.c.id == version_id)
    return version


def versions_of(connection: Connection, corpus_id: int) -> list[CorpusVersion]:
    """Return all versions of a corpus, oldest first."""
    return _versions_where(connection, tables.corpus_versions.c.corpus_id == corpus_id)


def newest_version(connection: Connection, corpus: str) -> CorpusVersion | None:
    """Return the version of a corpus that was stored last, which need not be the current one."""
    columns = tables.corpus_versions.c
    newest_id = select(func.max(columns.id)).where(columns.corpus == corpus).correlate(None)
    return next(iter(_versions_where(connection, columns.id == newest_id.scalar_subquery())), None)


def _versions_where(connection: Connection, condition: ColumnElement[bool]) -> list[CorpusVersion]:
    columns = tables.corpus_versions.c
    statement = select(*(columns[each.name] for each in fields(CorpusVersion))).where(condition)
    return [CorpusVersion(*row) for row in connection.execute(statement.order_by(columns.id))]


def current_version(corpus: str) -> CorpusVersion | None:
    """Return the current version of the corpus with this name, or None."""
    rows = query("SELECT version_id FROM store.corpora WHERE name = :corpus", corpus=corpus)
    return get_version(rows[0].version_id) if rows else None


def version_with_training_hash(training_hash: str) -> CorpusVersion | None:
    """Return the oldest version of any corpus that has this training hash, or None."""
    sql = "SELECT min(id) FROM store.corpus_versions WHERE training_hash = :hash"
    version_id = query(sql, hash=training_hash)[0][0]
    return get_version(version_id) if version_id else None


def stored_names() -> list[str]:
    """Return the sorted names of the corpora that have a current version."""
    return [row.name for row in query("SELECT name FROM store.corpora ORDER BY name")]


def deleted_digests(corpus: str, source: dict[str, Any]) -> set[str]:
    """Return the digests of the texts deleted from a corpus, or from any with its files or query.

    A text that only another corpus lost, while this one holds it, is not among them: that deletion
    said that it stays here.
    """
    paths = [file["path"] for file in source.get("files", ()) if file.get("path")]
    sql = """
    SELECT encode(digest, 'hex') FROM store.deleted_texts AS deleted WHERE corpus = :corpus OR corpus IN (
        SELECT corpus FROM store.corpus_versions
        WHERE jsonb_path_query_array(source, '$.files[*].path') ?| CAST(:paths AS text[])
            OR source ->> 'query' = :sql_query
    ) AND NOT EXISTS (
        SELECT FROM store.texts JOIN store.item_rows ON text_id = texts.id
        WHERE texts.digest = deleted.digest
          AND corpus_id = (SELECT min(corpus_id) FROM store.corpus_versions WHERE corpus = :corpus)
    )
    """
    rows = query(sql, corpus=corpus, paths=paths, sql_query=source.get("query"))
    return {digest for (digest,) in rows}


def current_paths() -> list[tuple[str, str]]:
    """Return a (corpus, path) pair for each file or pattern that a current version was read from."""
    sql = """
    SELECT name, jsonb_path_query(source, '$.files[*].path') #>> '{}'
    FROM store.corpora JOIN store.corpus_versions ON id = version_id
    """
    return [(name, path) for name, path in query(sql)]


def attributes_in_history(corpus: str, names: Sequence[str]) -> list[str]:
    """Return those of these attributes that any version of a corpus holds."""
    sql = "SELECT DISTINCT unnest(attributes) FROM store.corpus_versions WHERE corpus = :corpus"
    wanted = set(map(normalize_name, names))
    return [name for (name,) in query(sql, corpus=corpus) if normalize_name(name) in wanted]


def lock_storage(connection: Connection) -> None:
    """Let one transaction at a time store texts, items and versions.

    It is one lock for all corpora, since they share their texts and the numbering of their items.
    """
    lock_until_commit(connection, "ingest")


def unused_corpus_id(connection: Connection) -> int:
    """Return the id for a new corpus. The caller holds `lock_storage`."""
    highest = connection.scalar(select(func.max(tables.corpus_versions.c.corpus_id)))
    return (highest or 0) + 1


def version_with_content(connection: Connection, corpus: str, content_hash: str) -> int | None:
    """Return the id of the corpus's version that has this content hash, or None."""
    columns = tables.corpus_versions.c
    has_content = (columns.corpus == corpus) & (columns.content_hash == content_hash)
    return connection.scalar(select(columns.id).where(has_content))


def insert_version(connection: Connection, **columns: Any) -> int:
    """Insert a version that is yet to be validated, and return its id."""
    versions = tables.corpus_versions
    insert = versions.insert().values(**columns, status="unchecked").returning(versions.c.id)
    version_id = connection.execute(insert).scalar_one()
    connection.execute(text("ANALYZE store.corpus_versions"))
    return version_id


def update_version(connection: Connection, version_id: int, **columns: Any) -> None:
    """Change some columns of a version."""
    versions = tables.corpus_versions
    connection.execute(versions.update().where(versions.c.id == version_id).values(columns))


def make_current(version: CorpusVersion) -> None:
    """Make a version its corpus's current one.

    Corpora that group the emotions of the replaced version stop being current with it.
    """
    set_current = text("""
        INSERT INTO store.corpora (name, version_id) VALUES (:corpus, :id)
        ON CONFLICT (name) DO UPDATE SET version_id = :id
    """)
    remove_orphans = text("""
        DELETE FROM store.corpora USING store.corpus_versions AS grouped
        WHERE grouped.id = version_id AND grouped.source ? 'grouping'
          AND grouped.parent_version_id NOT IN (SELECT version_id FROM store.corpora)
    """)
    with transaction() as connection:
        connection.execute(set_current, {"corpus": version.corpus, "id": version.id})
        while connection.execute(remove_orphans).rowcount:
            pass  # A grouping may have groupings.
        connection.execute(text("ANALYZE store.corpora"))


def first_large_version(version: CorpusVersion) -> CorpusVersion:
    """Return the corpus's first valid version with a full sample of texts, or else this one.

    A detector adapts to that version, so that it does not change as the corpus grows.
    """
    sql = """
    SELECT min(id) FROM store.corpus_versions
    WHERE corpus = :corpus AND texts >= :min_texts AND status = 'valid'
    """
    version_id = query(sql, corpus=version.corpus, min_texts=SAMPLE_TEXTS)[0][0]
    return get_version(version_id) if version_id else version


def as_training_data(version: CorpusVersion) -> TrainingData:
    """Describe a version as the training data of a detector that is exported."""
    sql = "SELECT count(*) FROM store.training_items WHERE version_id = :id AND is_labelled"
    return TrainingData(
        corpus=version.corpus,
        training_hash=version.training_hash,
        language=version.language,
        texts=query(sql, id=version.id)[0][0],
        label_origin=version.label_origin,
        credit=version.credit,
        terms=version.terms,
    )


def sample_of_texts(version: CorpusVersion) -> list[str]:
    """Return the texts that `adaptation_sample` would take from a version, without reading them all."""
    sql = """
    SELECT text FROM store.texts WHERE id IN (SELECT text_id FROM store.items WHERE version_id = :id)
    ORDER BY digest LIMIT :size
    """
    return [row.text for row in query(sql, id=version.id, size=SAMPLE_TEXTS)]


def fetch_texts(text_ids: Sequence[int]) -> list[str]:
    """Return the stored texts with these ids, in the same order."""
    with transaction() as connection:
        chunks = read_texts(connection, np.asarray(text_ids, np.int64))
        return [content for chunk in chunks for content in chunk.to_list()]
