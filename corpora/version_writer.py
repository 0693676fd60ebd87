"""The steps that store any corpus version, whichever way `storing.py` came by its items.

`queries/history.py` explains the tables.
"""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, fields
from typing import Any
from uuid import UUID

import numpy as np
from sqlalchemy import Connection

from ..core.chunked import ChunkedTable
from ..core.corpus import Corpus, CorpusBase
from ..core.errors import WouldDetachLabels
from ..core.options import option
from ..core.wording import count_of
from ..db.connection import transaction
from . import arrangement
from .arrangement import ItemArrays
from .duplicates.groups import PreviousGroups
from .labels.added import hash_with_labels, with_added_labels
from .queries import versions
from .queries.added_labels import added_labels, freeze_sheets
from .queries.contents import VersionContents
from .queries.history import VersionState, store_state
from .queries.items import read_numbers, store_items
from .queries.signatures import StoredSignatures
from .queries.versions import CorpusVersion
from .reading import Reading

OnDetaching = Callable[[str], None]
"""Called if a version lacks texts that have added labels, with a sentence that counts them. It
raises to refuse the version."""
_NO_KEYS = np.zeros(0, np.int64)


@dataclass(frozen=True, kw_only=True)
class Draft(CorpusBase):
    """A corpus whose items are stored, and that has yet to get its added labels and its version."""

    items: ItemArrays
    attributes: list[str]
    read_hash: str
    """Its content hash as it was read."""
    reading: Reading | None

    @staticmethod
    def of(
        corpus: Corpus, items: ItemArrays, attributes: list[str], read_hash: str, reading: Reading
    ) -> "Draft":
        """Return the draft of a corpus whose items have been stored."""
        base = {field.name: getattr(corpus, field.name) for field in fields(CorpusBase)}
        return Draft(
            **base, items=items, attributes=attributes, read_hash=read_hash, reading=reading
        )


@contextmanager
def writing_version(corpus: str, run_id: UUID | None) -> Iterator["VersionWriter"]:
    """Provide the writer of a corpus's next version, in a transaction that holds the storage lock."""
    with transaction() as connection, ThreadPoolExecutor(3) as executor:
        versions.lock_storage(connection)
        yield VersionWriter(connection, executor, corpus, run_id)


class VersionWriter:
    """Stores one version of a corpus in one transaction, and reuses the work done for the newest."""

    def __init__(
        self, connection: Connection, executor: ThreadPoolExecutor, corpus: str, run_id: UUID | None
    ) -> None:
        self.connection = connection
        self.executor = executor
        self.corpus = corpus
        self.run_id = run_id
        newest = versions.newest_version(connection, corpus)
        self.newest = newest and VersionContents(connection, newest)
        self.corpus_id = newest.corpus_id if newest else versions.unused_corpus_id(connection)
        self.signatures = StoredSignatures(connection, self.corpus_id)
        self.sheet_id = freeze_sheets(corpus)
        self.added_labels = added_labels(corpus, self.sheet_id)
        self.before_items = connection.begin_nested()

    def contents(self, version: CorpusVersion) -> VersionContents:
        """Return a reader of one of the corpus's versions."""
        if self.newest and self.newest.version.id == version.id:
            return self.newest
        return VersionContents(self.connection, version)

    def store_items(self, rows: ChunkedTable, may_be_stored: bool) -> np.ndarray:
        """Store the new ones among some items, and return the keys of all."""
        reusable = self.newest.keys if self.newest and may_be_stored else _NO_KEYS
        return store_items(
            self.connection, self.corpus_id, rows, reusable, self.signatures, self.executor
        )

    def read(self, keys: np.ndarray) -> ItemArrays:
        """Read the numeric columns of some items."""
        return ItemArrays.read(self.connection, keys)

    def check_detaching(self, items: ItemArrays, on_detaching: OnDetaching | None) -> None:
        """Refuse or report that these items lack texts of the current version with added labels."""
        current = versions.current_version(self.corpus) if len(self.added_labels) else None
        if not current:
            return
        text_ids = self.added_labels["text_id"].to_numpy()
        is_kept = np.isin(text_ids, items.text_ids)
        if is_kept.all():
            return
        is_attached = np.isin(text_ids, self.contents(current).text_ids())
        lost = text_ids[is_attached & ~is_kept]
        if not len(lost):
            return
        labelled_texts = count_of(len(np.unique(text_ids[is_attached])), "labelled text")
        message = (
            f"The new version of {self.corpus} would detach the labels of {len(np.unique(lost)):,} "
            f"of its {labelled_texts} ({count_of(len(lost), 'answer')}), as those texts were "
            "edited or removed."
        )
        if not on_detaching:
            fix = f"Nothing was stored. Give it another name with {option('name')}."
            raise WouldDetachLabels(message, fix)
        on_detaching(message)

    def save(self, draft: Draft) -> int:
        """Apply the added labels, store the version, and return its id.

        If the corpus already has a version with this content, only that one's metadata is updated.
        """
        labelled, content_hash = self._with_added_labels(draft)
        metadata = {
            "credit": labelled.credit,
            "terms": labelled.terms,
            "source": labelled.source,
            "encodings": labelled.encodings,
            "reading": labelled.reading and labelled.reading.model_dump(),
            "last_sheet_id": self.sheet_id,
            "parent_version_id": labelled.parent_version_id,  # Another may give the same content.
        }
        version_id = versions.version_with_content(self.connection, self.corpus, content_hash)
        if version_id:
            self.before_items.rollback()  # That version has items of its own.
            versions.update_version(self.connection, version_id, **metadata)
            return version_id
        self.before_items.commit()
        read_hash = None if content_hash == draft.read_hash else draft.read_hash
        return self._insert(labelled, content_hash=content_hash, read_hash=read_hash, **metadata)

    def _with_added_labels(self, draft: Draft) -> tuple[Draft, str]:
        """Return the draft with the added labels of its texts, and its content hash with them."""
        items = draft.items
        rows = np.flatnonzero(np.isin(items.text_ids, self.added_labels["text_id"].to_numpy()))
        if not len(rows):
            return draft, draft.read_hash
        labelled_items = items.table(rows, "item_id", "text_id").collect().with_columns(row=rows)
        added = self.added_labels.join(labelled_items, "text_id", how="semi")
        labelled = with_added_labels(draft, added, labelled_items)
        return labelled, hash_with_labels(draft.read_hash, added)

    def _insert(self, draft: Draft, **columns: Any) -> int:
        items = draft.items
        self.signatures.complete(items.text_ids, self.executor)
        duplicates, groups = self._group(draft)
        state = VersionState(
            keys=items.keys,
            occurrences=arrangement.count_occurrences(items.text_ids),
            duplicate_groups=duplicates,
            text_groups=groups,
            folds=arrangement.assign_corpus_folds(
                items, self.signatures, groups, draft.gold, draft.task
            ),
            gold=draft.gold,
            votes=draft.votes,
        )
        self.signatures.prune(items.text_ids)
        digests = draft.reading and draft.reading.digests
        examples = digests.examples if digests and digests.count == len(items.keys) else None
        version_id = versions.insert_version(
            self.connection,
            **columns,
            **vars(draft.task),
            **arrangement.version_counts(items, state),
            corpus=self.corpus,
            corpus_id=self.corpus_id,
            version=self.newest.version.version + 1 if self.newest else 1,
            training_hash=arrangement.training_hash(
                items, draft.gold, draft.task, draft.group_column, examples
            ),
            folds_hash=arrangement.folds_hash(state),
            label_origin=draft.label_origin,
            is_sample=draft.is_sample,
            group_column=draft.group_column,
            scored_split=items.scored_split,
            attributes=draft.attributes,
            nul_bytes_removed=draft.nul_bytes_removed,
            run_id=self.run_id,
        )
        store_state(self.connection, self.corpus_id, version_id, state)
        return version_id

    def _group(self, draft: Draft) -> tuple[np.ndarray, np.ndarray]:
        """Return the near-duplicate groups and the independent groups of a draft's items."""
        items, newest = draft.items, self.newest
        previous = self._previous_groups(draft)
        if (
            previous
            and newest
            and newest.version.group_column == draft.group_column
            and np.array_equal(newest.keys, items.keys)
        ):
            return previous.groups, newest.text_groups()
        is_derived = draft.parent_version_id is not None
        duplicates = arrangement.find_duplicates(items, self.signatures, previous, is_derived)
        groups = arrangement.find_text_groups(
            items, self.signatures, duplicates, draft.group_column
        )
        return duplicates, groups

    def _previous_groups(self, draft: Draft) -> PreviousGroups | None:
        """Return the newest version's near-duplicates, if the draft's can be found from them."""
        newest, items = self.newest, draft.items
        if not newest or not self.signatures.explains_groups(newest.version):
            return None
        if draft.parent_version_id:
            return None
        count = len(newest.keys)
        if np.array_equal(newest.keys, items.keys[:count]):
            text_ids = items.text_ids[:count]
        else:
            (text_ids,) = read_numbers(self.connection, newest.keys, "text_id")
        return PreviousGroups(self.signatures.indices(text_ids), newest.duplicate_groups())
