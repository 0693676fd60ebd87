"""Storing and reading corpus versions."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar
from dataclasses import dataclass, fields, replace
from typing import Any
from uuid import UUID

import numpy as np
import polars as pl
from sqlalchemy import func, select, text

from ...core.chunked import ChunkedTable, blocks, coded
from ...core.corpus import VOTES, Arrangement, Corpus, DetectionTask, Examples, Sample, TrainingData
from ...core.labels import LabelOrigin, normalize_name
from ...db import tables
from ...db.bulk import copy_frame, matrix, read_chunked
from ...db.connection import exclusive, lock_until_commit, query, transaction
from ...workspace.files import spilling_shelf
from ..text_sample import SAMPLE_TEXTS
from .items import sample_places, store_items

_locked: ContextVar[frozenset[str]] = ContextVar("locked_corpora", default=frozenset())


@dataclass(frozen=True)
class CorpusVersion:
    id: int
    corpus: str
    version: int
    language: str
    emotions: list[str]
    single_label: bool
    has_neutral: bool
    members: dict[str, list[str]]
    is_sample: bool
    label_origin: LabelOrigin
    credit: str
    terms: str
    source: dict[str, Any]
    texts: int
    scored_texts: int
    labelled_texts: int
    group_column: str | None
    folds_hash: str | None
    scored_split: str | None
    content_hash: str
    read_hash: str | None
    nul_bytes_removed: int
    training_hash: str
    status: str
    reason: str | None
    last_sheet_id: int | None
    encodings: dict[str, str]

    @property
    def task(self) -> DetectionTask:
        return DetectionTask(
            self.language, tuple(self.emotions), self.single_label, self.has_neutral, self.members
        )

    def sample(self, limit: int | None = None) -> Sample:
        """A limit counts labelled texts, if there are any."""
        labelled = self.labelled_texts
        if limit is None or limit >= self.scored_texts:
            return Sample(labelled, self.scored_texts - labelled)
        return Sample(min(limit, labelled), 0) if labelled else Sample(0, limit)


@contextmanager
def corpus_lock(corpus: str) -> Iterator[None]:
    """Lets one run at a time change a corpus's texts or labels. Its holder may take it again."""
    held = _locked.get()
    with nullcontext() if corpus in held else exclusive(f"change {corpus}"):
        token = _locked.set(held | {corpus})
        try:
            yield
        finally:
            _locked.reset(token)


def get_version(version_id: int) -> CorpusVersion:
    columns = tables.corpus_versions.c
    wanted = select(*(columns[field.name] for field in fields(CorpusVersion)))
    with transaction() as connection:
        return CorpusVersion(*connection.execute(wanted.where(columns.id == version_id)).one())


def current_version(corpus: str) -> CorpusVersion | None:
    rows = query("SELECT version_id FROM store.corpora WHERE name = :corpus", corpus=corpus)
    return get_version(rows[0].version_id) if rows else None


def version_with_training_hash(training_hash: str) -> CorpusVersion | None:
    sql = "SELECT min(id) FROM store.corpus_versions WHERE training_hash = :hash"
    ((found,),) = query(sql, hash=training_hash)
    return get_version(found) if found else None


def stored_names() -> list[str]:
    return [row.name for row in query("SELECT name FROM store.corpora ORDER BY name")]


def deleted_digests(corpus: str, paths: Sequence[str]) -> set[str]:
    """Also of the corpora that are read from one of these files, under whatever name."""
    sql = """
    SELECT encode(digest, 'hex') FROM store.deleted_texts WHERE corpus = :corpus OR corpus IN (
        SELECT corpus FROM store.corpus_versions
        WHERE jsonb_path_query_array(source, '$.files[*].path') ?| CAST(:paths AS text[])
    )
    """
    return {digest for (digest,) in query(sql, corpus=corpus, paths=list(paths))}


def current_paths() -> list[tuple[str, str]]:
    """Each corpus with each file or pattern that it is read from."""
    sql = """
    SELECT name, jsonb_path_query(source, '$.files[*].path') #>> '{}'
    FROM store.corpora JOIN store.corpus_versions ON id = version_id
    """
    return [(name, path) for name, path in query(sql)]


def attributes_in_history(corpus: str, names: Sequence[str]) -> list[str]:
    """Those of these columns that some version holds. All items of a version have the same ones."""
    sql = """
    SELECT DISTINCT jsonb_object_keys(attributes) FROM store.items
    JOIN store.corpus_versions ON id = version_id WHERE corpus = :corpus AND position = 1
    """
    return [
        name
        for (name,) in query(sql, corpus=corpus)
        if normalize_name(name) in map(normalize_name, names)
    ]


def store_version(
    corpus: Corpus,
    arrange: Callable[[Corpus], Arrangement],
    run_id: UUID | None,
    content_hash: str | None = None,
    read_hash: str | None = None,
    last_sheet_id: int | None = None,
) -> CorpusVersion:
    """Stores a corpus whole or not at all. Known content returns its version and stores nothing."""
    versions, content_hash = tables.corpus_versions, content_hash or corpus.content_hash()
    same_name = versions.c.corpus == corpus.name
    notes = {
        "credit": corpus.credit,
        "terms": corpus.terms,
        "source": corpus.source,
        "encodings": corpus.encodings,
        "last_sheet_id": last_sheet_id,
        "parent_version_id": corpus.parent_version_id,  # A changed parent may give the same content.
    }
    with transaction() as connection:
        # One lock for all corpora: two that share texts could deadlock while adding them.
        lock_until_commit(connection, "ingest")
        known = versions.update().where(same_name, versions.c.content_hash == content_hash)
        version_id = connection.scalar(known.values(notes).returning(versions.c.id))
        if version_id is None:
            arrangement = arrange(corpus)
            places = sample_places(corpus)
            number = (
                select(func.coalesce(func.max(versions.c.version), 0) + 1)
                .where(same_name)
                .scalar_subquery()
            )
            row = versions.insert().values(
                **vars(corpus.task),
                **notes,
                corpus=corpus.name,
                version=number,
                content_hash=content_hash,
                read_hash=read_hash,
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
                run_id=run_id,
            )
            version_id = connection.execute(row.returning(versions.c.id)).scalar_one()
            numbers = arrangement.frame().with_columns(sample_place=places)
            store_items(connection, version_id, corpus, numbers)
            if corpus.votes is not None:
                copy_frame(
                    connection, "store.votes", corpus.votes.with_columns(version_id=version_id)
                )
    return get_version(version_id)


def make_current(version: CorpusVersion) -> None:
    """The groupings of the version that it replaces stop being current with it."""
    chosen = text("""
        INSERT INTO store.corpora (name, version_id) VALUES (:corpus, :id)
        ON CONFLICT (name) DO UPDATE SET version_id = :id
    """)
    orphaned = text("""
        DELETE FROM store.corpora USING store.corpus_versions AS grouped
        WHERE grouped.id = version_id AND grouped.source ? 'grouping'
          AND grouped.parent_version_id NOT IN (SELECT version_id FROM store.corpora)
    """)
    with transaction() as connection:
        connection.execute(chosen, {"corpus": version.corpus, "id": version.id})
        while connection.execute(orphaned).rowcount:
            pass  # A grouping may have groupings.
        connection.execute(text("ANALYZE store.corpora"))


def item_frame(version_id: int) -> pl.DataFrame:
    statement = text("""
        SELECT text_id, occurrence, fold, sample_place IS NOT NULL AS scored
        FROM store.items WHERE version_id = :version ORDER BY position
    """)
    with transaction() as connection:
        result = connection.execute(statement, {"version": version_id})
        rows = [tuple(row) for row in result]
        return pl.DataFrame(rows, list(result.keys()), orient="row")


def load_corpus(version: CorpusVersion) -> Corpus:
    """A stored version, ready to be the parent of a derived corpus."""
    sql = """
    SELECT item_id, text, split, attributes::text, origin_text_id, gold::text
    FROM store.items JOIN store.texts ON texts.id = text_id
    WHERE version_id = :id AND position > :start AND position <= :stop ORDER BY position
    """
    schema = dict.fromkeys(("item_id", "text", "split", "attributes"), pl.String)
    schema |= {"origin_text_id": pl.Int64, "gold": pl.String}

    def chunk(rows: slice) -> pl.DataFrame:
        found = query(sql, id=version.id, start=rows.start, stop=rows.stop)
        return pl.DataFrame([tuple(row) for row in found], schema, orient="row")

    items = ChunkedTable.shelved(map(chunk, blocks(version.texts)), spilling_shelf())
    return Corpus(
        name=version.corpus,
        task=version.task,
        rows=items.drop(["gold"]),
        gold=np.vstack([matrix(cells.to_list()) for cells in items.cells("gold")]),
        label_origin=version.label_origin,
        credit=version.credit,
        terms=version.terms,
        parent_version_id=version.id,
        is_sample=version.is_sample,
        group_column=version.group_column,
    )


def load_as_stored(version: CorpusVersion) -> Corpus:
    """All of a version, to store it again with more labels."""
    sql = """
    SELECT parent_version_id, EXISTS (
        SELECT FROM store.items WHERE version_id = :id AND origin_text_id <> text_id
    ) FROM store.corpus_versions WHERE id = :id
    """
    ((parent, has_origins),), corpus = query(sql, id=version.id), load_corpus(version)
    sql = "SELECT item_id, annotator, emotion, present FROM store.votes WHERE version_id = :id"
    votes = [tuple(row) for row in query(sql, id=version.id)]
    return replace(
        corpus,
        rows=corpus.rows if has_origins else corpus.rows.drop(["origin_text_id"]),
        source=version.source,
        parent_version_id=parent,
        votes=pl.DataFrame(votes, VOTES, orient="row") if votes else None,
        nul_bytes_removed=version.nul_bytes_removed,
        encodings=version.encodings,
    )


def first_large_version(version: CorpusVersion) -> CorpusVersion:
    """The corpus's first with a full sample of texts to adapt to, which its growth does not change."""
    sql = """
    SELECT min(id) FROM store.corpus_versions
    WHERE corpus = :corpus AND texts >= :least AND status = 'valid'
    """
    ((found,),) = query(sql, corpus=version.corpus, least=SAMPLE_TEXTS)
    return get_version(found) if found else version


def training_examples(version: CorpusVersion, without_fold: int | None = None) -> Examples:
    """The annotated texts outside the held-out split, or outside one fold."""
    wanted = """
    WHERE version_id = %(id)s AND is_labelled AND fold IS DISTINCT FROM %(fold)s ORDER BY position
    """
    values = {"id": version.id, "fold": without_fold}

    def texts() -> list[str]:
        sql = f"SELECT text FROM store.training_items JOIN store.texts ON id = text_id {wanted}"
        with transaction() as connection:
            return list(connection.exec_driver_sql(sql, values).scalars())

    sql = f"""
    SELECT gold::text, (split = 'dev' IS TRUE)::int, attributes ->> %(key)s::text
    FROM store.training_items {wanted}
    """
    schema = {"gold": pl.String, "is_dev": pl.Int8, "key": pl.String}
    rows = read_chunked(sql, schema, **values, key=version.group_column)
    gold = np.vstack([matrix(cells.to_list()) for cells in rows.cells("gold")])
    is_dev = (rows["is_dev"] == 1).to_numpy() & (version.scored_split is not None)
    keys = None
    if version.group_column:
        distinct, codes = coded(rows.cells("key"))
        keys = np.array(distinct, object)[codes].tolist()
    return Examples(texts, gold.reshape(len(rows), len(version.emotions)), is_dev, keys)


def as_training_data(version: CorpusVersion) -> TrainingData:
    sql = "SELECT count(*) FROM store.training_items WHERE version_id = :id AND is_labelled"
    ((texts,),) = query(sql, id=version.id)
    told = (version.label_origin, version.credit, version.terms)
    return TrainingData(version.corpus, version.training_hash, version.language, texts, *told)


def sample_of_texts(version: CorpusVersion) -> list[str]:
    """What `sample_of` would take, without reading them all."""
    sql = """
    SELECT text FROM store.texts WHERE id IN (SELECT text_id FROM store.items WHERE version_id = :id)
    ORDER BY digest LIMIT :most
    """
    return [row.text for row in query(sql, id=version.id, most=SAMPLE_TEXTS)]


def fetch_texts(text_ids: Sequence[int]) -> list[str]:
    rows = query("SELECT id, text FROM store.texts WHERE id = ANY(:ids)", ids=list(text_ids))
    found = {row.id: row.text for row in rows}
    return [found[text_id] for text_id in text_ids]
