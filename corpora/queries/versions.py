"""Storing and reading corpus versions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, fields, replace
from typing import Any
from uuid import UUID

import numpy as np
import polars as pl
from sqlalchemy import Connection, func, select, text

from ...core.chunked import ChunkedTable, chunk_slices, factorize
from ...core.corpus import (
    VOTES_SCHEMA,
    Corpus,
    DetectionTask,
    Examples,
    GroupsAndFolds,
    TextSelection,
    TrainingData,
)
from ...core.labels import LabelOrigin, normalize_name
from ...db import tables
from ...db.bulk import copy_frame, parse_label_arrays, read_chunked
from ...db.connection import advisory_lock, lock_until_commit, query, transaction
from ...workspace.files import disk_spill_buffer
from ..text_sample import SAMPLE_TEXTS
from .items import sample_places, store_items

_locked: ContextVar[frozenset[str]] = ContextVar("locked_corpora", default=frozenset())


@dataclass(frozen=True)
class CorpusVersion:
    """A row of `store.corpus_versions`: what is known about a version, without its items."""

    id: int
    corpus: str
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
    columns = tables.corpus_versions.c
    statement = select(*(columns[field.name] for field in fields(CorpusVersion)))
    with transaction() as connection:
        return CorpusVersion(*connection.execute(statement.where(columns.id == version_id)).one())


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


def deleted_digests(corpus: str, paths: Sequence[str]) -> set[str]:
    """Return the digests of the texts deleted from a corpus, or from any read from these files."""
    sql = """
    SELECT encode(digest, 'hex') FROM store.deleted_texts WHERE corpus = :corpus OR corpus IN (
        SELECT corpus FROM store.corpus_versions
        WHERE jsonb_path_query_array(source, '$.files[*].path') ?| CAST(:paths AS text[])
    )
    """
    return {digest for (digest,) in query(sql, corpus=corpus, paths=list(paths))}


def current_paths() -> list[tuple[str, str]]:
    """Return a (corpus, path) pair for each file or pattern that a current version was read from."""
    sql = """
    SELECT name, jsonb_path_query(source, '$.files[*].path') #>> '{}'
    FROM store.corpora JOIN store.corpus_versions ON id = version_id
    """
    return [(name, path) for name, path in query(sql)]


def attributes_in_history(corpus: str, names: Sequence[str]) -> list[str]:
    """Return those of these attributes that any version of a corpus holds.

    All items of a version have the same attributes, so its first item is enough.
    """
    sql = """
    SELECT DISTINCT jsonb_object_keys(attributes) FROM store.items
    JOIN store.corpus_versions ON id = version_id WHERE corpus = :corpus AND position = 1
    """
    wanted = set(map(normalize_name, names))
    return [name for (name,) in query(sql, corpus=corpus) if normalize_name(name) in wanted]


def store_version(
    corpus: Corpus,
    arrange: Callable[[Corpus], GroupsAndFolds],
    run_id: UUID | None,
    content_hash: str | None = None,
    read_hash: str | None = None,
    last_sheet_id: int | None = None,
) -> CorpusVersion:
    """Store a corpus as a new version, in one transaction.

    If the corpus already has a version with this content, only that version's metadata is updated.

    Args:
        corpus: What to store.
        arrange: Computes the groups and folds. It is slow, and only called for new content.
        run_id: The run to record with a new version.
        content_hash: What identifies the version. By default, the corpus's own content hash.
        read_hash: The content hash before labels were added from sheets, if any were.
        last_sheet_id: The corpus's latest sheet of added labels.
    """
    versions = tables.corpus_versions
    content_hash = content_hash or corpus.content_hash()
    metadata = {
        "credit": corpus.credit,
        "terms": corpus.terms,
        "source": corpus.source,
        "encodings": corpus.encodings,
        "last_sheet_id": last_sheet_id,
        "parent_version_id": corpus.parent_version_id,  # A changed parent may give the same content.
    }
    update_existing = (
        versions.update()
        .where(versions.c.corpus == corpus.name, versions.c.content_hash == content_hash)
        .values(metadata)
        .returning(versions.c.id)
    )
    with transaction() as connection:
        # One lock for all corpora: two that share texts could deadlock while adding them.
        lock_until_commit(connection, "ingest")
        version_id = connection.scalar(update_existing)
        if version_id is None:
            version_id = _insert_version(
                connection,
                corpus,
                arrange(corpus),
                content_hash=content_hash,
                read_hash=read_hash,
                run_id=run_id,
                **metadata,
            )
    return get_version(version_id)


def _insert_version(
    connection: Connection, corpus: Corpus, arrangement: GroupsAndFolds, **columns: Any
) -> int:
    """Insert a corpus's next version with its items and votes, and return the version's id."""
    versions = tables.corpus_versions
    places = sample_places(corpus)
    next_number = (
        select(func.coalesce(func.max(versions.c.version), 0) + 1)
        .where(versions.c.corpus == corpus.name)
        .scalar_subquery()
    )
    insert = versions.insert().values(
        **vars(corpus.task),
        **columns,
        corpus=corpus.name,
        version=next_number,
        training_hash=corpus.training_hash(),
        label_origin=corpus.label_origin,
        is_sample=corpus.is_sample,
        texts=len(places),
        scored_texts=places.count(),
        labelled_texts=(places > 0).sum(),
        group_column=corpus.group_column,
        groups=arrangement.count,
        folds_hash=arrangement.folds_hash,
        scored_split=corpus.scored_split(),
        nul_bytes_removed=corpus.nul_bytes_removed,
        status="unchecked",
    )
    version_id = connection.execute(insert.returning(versions.c.id)).scalar_one()
    assignments = arrangement.frame().with_columns(sample_place=places)
    store_items(connection, version_id, corpus, assignments)
    if corpus.votes is not None:
        copy_frame(connection, "store.votes", corpus.votes.with_columns(version_id=version_id))
    return version_id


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


def item_frame(version_id: int) -> pl.DataFrame:
    """Return each item's text_id, occurrence and fold, and whether it is scored, in order."""
    statement = text("""
        SELECT text_id, occurrence, fold, sample_place IS NOT NULL AS scored
        FROM store.items WHERE version_id = :version ORDER BY position
    """)
    with transaction() as connection:
        result = connection.execute(statement, {"version": version_id})
        rows = [tuple(row) for row in result]
        return pl.DataFrame(rows, list(result.keys()), orient="row")


def load_corpus(version: CorpusVersion) -> Corpus:
    """Load a version's items and labels, as the parent from which to derive a corpus."""
    sql = """
    SELECT item_id, text, split, attributes::text, origin_text_id, gold::text
    FROM store.items JOIN store.texts ON texts.id = text_id
    WHERE version_id = :id AND position > :start AND position <= :stop ORDER BY position
    """
    schema = dict.fromkeys(("item_id", "text", "split", "attributes"), pl.String)
    schema |= {"origin_text_id": pl.Int64, "gold": pl.String}

    def read_chunk(block: slice) -> pl.DataFrame:
        rows = query(sql, id=version.id, start=block.start, stop=block.stop)
        return pl.DataFrame([tuple(row) for row in rows], schema, orient="row")

    items = ChunkedTable.from_chunks(
        map(read_chunk, chunk_slices(version.texts)), disk_spill_buffer()
    )
    return Corpus(
        name=version.corpus,
        task=version.task,
        rows=items.drop(["gold"]),
        gold=np.vstack([parse_label_arrays(cells.to_list()) for cells in items.cells("gold")]),
        label_origin=version.label_origin,
        credit=version.credit,
        terms=version.terms,
        parent_version_id=version.id,
        is_sample=version.is_sample,
        group_column=version.group_column,
    )


def load_as_stored(version: CorpusVersion) -> Corpus:
    """Load all of a version, with its votes and lineage, to store it again with more labels."""
    sql = """
    SELECT parent_version_id, EXISTS (
        SELECT FROM store.items WHERE version_id = :id AND origin_text_id <> text_id
    ) FROM store.corpus_versions WHERE id = :id
    """
    parent_version_id, has_origins = query(sql, id=version.id)[0]
    corpus = load_corpus(version)
    sql = "SELECT item_id, annotator, emotion, present FROM store.votes WHERE version_id = :id"
    votes = [tuple(row) for row in query(sql, id=version.id)]
    return replace(
        corpus,
        rows=corpus.rows if has_origins else corpus.rows.drop(["origin_text_id"]),
        source=version.source,
        parent_version_id=parent_version_id,
        votes=pl.DataFrame(votes, VOTES_SCHEMA, orient="row") if votes else None,
        nul_bytes_removed=version.nul_bytes_removed,
        encodings=version.encodings,
    )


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


def training_examples(version: CorpusVersion, without_fold: int | None = None) -> Examples:
    """Return the labelled texts outside the held-out split, and outside one fold if it is given."""
    where = """
    WHERE version_id = %(id)s AND is_labelled AND fold IS DISTINCT FROM %(fold)s ORDER BY position
    """
    values = {"id": version.id, "fold": without_fold}

    def load_texts() -> list[str]:
        sql = f"SELECT text FROM store.training_items JOIN store.texts ON id = text_id {where}"
        with transaction() as connection:
            return list(connection.exec_driver_sql(sql, values).scalars())

    sql = f"""
    SELECT gold::text, (split = 'dev' IS TRUE)::int, attributes ->> %(key)s::text
    FROM store.training_items {where}
    """
    schema = {"gold": pl.String, "is_dev": pl.Int8, "key": pl.String}
    rows = read_chunked(sql, schema, **values, key=version.group_column)
    gold = np.vstack([parse_label_arrays(cells.to_list()) for cells in rows.cells("gold")])
    is_dev = (rows["is_dev"] == 1).to_numpy() & (version.scored_split is not None)
    keys = None
    if version.group_column:
        # Rows with one key then share one string object.
        distinct, codes = factorize(rows.cells("key"))
        keys = np.array(distinct, object)[codes].tolist()
    return Examples(
        given_texts=load_texts,
        gold=gold.reshape(len(rows), len(version.emotions)),
        is_dev=is_dev,
        group_keys=keys,
    )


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
    rows = query("SELECT id, text FROM store.texts WHERE id = ANY(:ids)", ids=list(text_ids))
    text_of = {row.id: row.text for row in rows}
    return [text_of[text_id] for text_id in text_ids]
