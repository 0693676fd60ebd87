"""Storing a corpus version: without the texts that were deleted, and with the labels that were added.

A version comes from a whole corpus, from items appended to a version, or from new labels on one.
Each way stores only the items that are new, and then takes the same steps in `VersionWriter.save`.
"""

from dataclasses import replace
from typing import Any
from uuid import UUID

import numpy as np
import polars as pl

from ..core.chunked import ChunkedTable
from ..core.corpus import Corpus
from ..core.errors import UserError
from .deleted_texts import without_deleted_texts
from .queries import versions
from .queries.added_labels import last_sheet_id, withdrawn_votes
from .queries.items import read_items
from .queries.versions import CorpusVersion
from .reading import Reading
from .version_writer import Draft, OnDetaching, VersionWriter, writing_version


def hash_as_read(version: CorpusVersion) -> str:
    """Return a version's content hash as its files gave it, before any labels were added."""
    return version.read_hash or version.content_hash


def store_corpus(
    corpus: Corpus,
    run_id: UUID | None,
    on_detaching: OnDetaching | None = None,
    record: dict[str, Any] | None = None,
) -> CorpusVersion:
    """Store a version, which becomes the current one only once it is validated.

    A version is identified by all that was read, deleted texts included, so that reading the same
    file again changes nothing.

    Args:
        corpus: What was read or generated.
        run_id: The run to record with the version.
        on_detaching: Decides about a version that would detach labels. None refuses it.
        record: The reading record of its files, if it has one.
    """
    kept, deleted_rows = without_deleted_texts(corpus)
    if len(corpus.rows) and not len(kept.rows):
        raise UserError(f"Every one of these texts was deleted from {corpus.name}.")
    with writing_version(corpus.name, run_id) as writer:
        digests = writer.executor.submit(corpus.item_digests)
        items = writer.read(writer.store_items(kept.rows, may_be_stored=True))
        if not corpus.is_sample:
            writer.check_detaching(items, on_detaching)
        reading = Reading(digests=digests.result(), files=record).with_deleted_rows(deleted_rows)
        read_hash = corpus.content_hash_with(reading.digests)
        version_id = writer.save(Draft.of(kept, items, kept.attribute_names(), read_hash, reading))
    return versions.get_version(version_id)


def can_append(version: CorpusVersion) -> bool:
    """Return whether a version holds exactly the items that appending builds on.

    The last block of items is hashed again with the new ones, so none of it may be deleted.
    """
    reading = Reading.of(version)
    return bool(
        reading
        and reading.digests.count - reading.deleted_count == version.texts
        and reading.last_deleted_row < reading.digests.rows_in_full_blocks
    )


def store_appended(
    version: CorpusVersion, additions: Corpus, run_id: UUID | None, record: dict[str, Any]
) -> CorpusVersion:
    """Store the version that `store_corpus` would, for a version's items followed by new ones.

    The files must have no labels, and `can_append` must hold. See `store_corpus` for `record`.
    """
    before = Reading.of(version)
    assert before and not additions.task.emotions
    kept, deleted_rows = without_deleted_texts(additions)
    if before.deleted_count:
        kept = replace(kept, source=kept.source_without_counts())
    with writing_version(version.corpus, run_id) as writer:
        old_keys = writer.contents(version).keys
        last_block = old_keys[before.digests.rows_in_full_blocks - before.deleted_count :]
        rows = ChunkedTable.concat([_rows_as_read(writer, version, last_block), additions.rows])
        digests = writer.executor.submit(replace(additions, rows=rows).item_digests)
        keys = np.concatenate([old_keys, writer.store_items(kept.rows, may_be_stored=False)])
        items = writer.read(keys)

        changes = {"digests": before.digests.continued_by(digests.result()), "files": record}
        reading = before.with_deleted_rows(before.digests.count + deleted_rows)
        reading = reading.model_copy(update=changes)
        draft = replace(
            Draft.of(kept, items, version.attributes, "", reading),
            gold=np.zeros((len(keys), 0), np.int8),
            nul_bytes_removed=version.nul_bytes_removed + additions.nul_bytes_removed,
        )
        version_id = writer.save(replace(draft, read_hash=draft.content_hash_with(reading.digests)))
    return versions.get_version(version_id)


def _rows_as_read(writer: VersionWriter, version: CorpusVersion, keys: np.ndarray) -> ChunkedTable:
    """Read stored items as `Corpus.rows` had them. Postgres has since respelled their JSON."""
    rows = pl.concat(read_items(writer.connection, keys, "item_id", "text", "split", "attributes"))
    if version.attributes:
        schema = pl.Struct(dict.fromkeys(sorted(version.attributes), pl.String))
        rows = rows.with_columns(pl.col("attributes").str.json_decode(schema).struct.json_encode())
    return ChunkedTable.from_frame(rows)


def lacks_new_labels(version: CorpusVersion) -> bool:
    """Return whether a sheet was added to the corpus after this version was stored."""
    return version.last_sheet_id != last_sheet_id(version.corpus)


def store_with_new_labels(version: CorpusVersion, run_id: UUID | None) -> CorpusVersion:
    """Store the version that reading the same files again would give, with the latest labels."""
    label_origin = version.label_origin
    # Only a corpus read from files has `language` in its source. Restore the label origin that its
    # spec gave.
    if "language" in version.source:
        label_origin = version.source.get("label_origin", "unstated")
    with writing_version(version.corpus, run_id) as writer:
        contents = writer.contents(version)
        withdrawn = withdrawn_votes(version.id, version.corpus)
        votes = contents.votes().join(withdrawn, withdrawn.columns, how="anti")
        draft = Draft(
            name=version.corpus,
            task=version.task,
            gold=contents.labels_by_row,
            label_origin=label_origin,
            credit=version.credit,
            terms=version.terms,
            source=version.source,
            parent_version_id=version.parent_version_id,
            is_sample=version.is_sample,
            votes=votes if len(votes) else None,
            nul_bytes_removed=version.nul_bytes_removed,
            group_column=version.group_column,
            encodings=version.encodings,
            items=writer.read(contents.keys),
            attributes=version.attributes,
            read_hash=hash_as_read(version),
            reading=Reading.of(version),
        )
        version_id = writer.save(draft)
    return versions.get_version(version_id)
