"""Removing items from the corpus versions that stay, and renumbering the remaining ones."""

import numpy as np
import polars as pl

from ...core.ranks import first_occurrences
from ...corpora.arrangement import ItemArrays, version_counts
from ...corpora.queries.history import StoredState, VersionState, rewrite_history
from ...corpora.queries.items import read_items
from ...corpora.queries.versions import update_version, versions_of
from .selection import AFFECTED_VERSIONS, Selection

_SHRUNK_SAMPLES = """
    SELECT id, evaluations.version_id, detector, detector_id, status, requested_at,
           n - count(*) FILTER (WHERE is_labelled AND sample_key <= last_labelled_key) AS new_n,
           unlabelled - count(*) FILTER (WHERE NOT is_labelled AND sample_key <= last_unlabelled_key)
               AS new_unlabelled
    FROM store.evaluations LEFT JOIN (
        SELECT version_id, sample_key, is_labelled FROM selected_items JOIN store.items USING (item_key)
        WHERE scored AND version_id = ANY (:versions)
    ) AS gone USING (version_id)
    WHERE version_id = ANY (:versions) AND id NOT IN (TABLE selected_evaluations)
    GROUP BY id
"""
"""The evaluations of versions that lose items, with their sample sizes after the deletion."""


def select_redundant_evaluations(selection: Selection) -> None:
    """Select the evaluations whose sample becomes empty, or equal to that of another evaluation."""
    selection.add(
        "evaluations",
        f"""
        SELECT id FROM (
            SELECT *, row_number() OVER (
                PARTITION BY version_id, detector, detector_id, new_n, new_unlabelled
                ORDER BY status = 'published' DESC, requested_at DESC
            ) AS place FROM ({_SHRUNK_SAMPLES}) AS shrunk
        ) AS ranked WHERE place > 1 OR new_n + new_unlabelled = 0
        """,
        versions=list(selection.training_hashes),
    )


def remove_items(selection: Selection) -> None:
    """Remove the selected items and the rows of selected versions, and update the other versions."""
    shrinking = list(selection.training_hashes)
    selection.execute(
        """
        INSERT INTO store.deleted_texts
        SELECT corpus, digest FROM selected_items JOIN store.items USING (item_key)
        JOIN store.texts ON texts.id = text_id JOIN store.corpus_versions ON corpus_versions.id = version_id
        WHERE version_id = ANY (:versions) ON CONFLICT DO NOTHING
        """,
        versions=shrinking,
    )
    # `n` is under a unique constraint. It is first made negative, so that no two rows clash meanwhile.
    selection.execute(
        f"""
        UPDATE store.evaluations SET n = -1 - new_n, unlabelled = new_unlabelled
        FROM ({_SHRUNK_SAMPLES}) AS shrunk WHERE shrunk.id = evaluations.id
        """,
        versions=shrinking,
    )
    selection.execute("UPDATE store.evaluations SET n = -1 - n WHERE n < 0")
    corpora = (
        f"SELECT DISTINCT corpus_id FROM store.corpus_versions WHERE id IN ({AFFECTED_VERSIONS})"
    )
    for corpus_id in selection.scalars(corpora):
        _rewrite_corpus(selection, corpus_id)
    selection.execute("DELETE FROM store.item_rows WHERE item_key IN (TABLE selected_items)")


def _rewrite_corpus(selection: Selection, corpus_id: int) -> None:
    """Store a corpus's history again, without the selected versions and items."""
    connection = selection.connection
    deleted_ids = set(selection.scalars("TABLE selected_versions"))
    kept = {
        each.id: each for each in versions_of(connection, corpus_id) if each.id not in deleted_ids
    }
    deleted_keys = selection.scalars("TABLE selected_items") if kept else []

    def rewrite(version_id: int, stored: StoredState) -> VersionState:
        state = stored.load(len(kept[version_id].emotions))
        if version_id not in selection.training_hashes:
            return state
        is_kept = ~np.isin(state.keys, deleted_keys)
        gone = pl.concat(read_items(connection, state.keys[~is_kept], "item_id"))
        state = _subset(state, is_kept, gone)
        counts = version_counts(ItemArrays.read(connection, state.keys), state)
        new_hash = selection.training_hashes[version_id]
        update_version(connection, version_id, training_hash=new_hash, **counts)
        _update_content_hash(selection, version_id)
        return state

    rewrite_history(connection, corpus_id, kept, rewrite)


def _subset(state: VersionState, is_kept: np.ndarray, gone: pl.DataFrame) -> VersionState:
    """Return a state without some items and their votes. `gone` has those items' ids."""
    return VersionState(
        keys=state.keys[is_kept],
        occurrences=state.occurrences[is_kept],
        duplicate_groups=first_occurrences(state.duplicate_groups[is_kept]),
        text_groups=first_occurrences(state.text_groups[is_kept]),
        folds=state.folds[is_kept],
        gold=state.gold[is_kept],
        votes=None if state.votes is None else state.votes.join(gone, "item_id", how="anti"),
    )


def _update_content_hash(selection: Selection, version_id: int) -> None:
    """Give a derived version its new content hash, unless another version of its corpus has that."""
    if version_id in selection.content_hashes:
        selection.execute(
            """
            UPDATE store.corpus_versions SET content_hash = :hash WHERE id = :id AND NOT EXISTS (
                SELECT FROM store.corpus_versions AS other
                WHERE other.corpus = corpus_versions.corpus AND other.content_hash = :hash
            )
            """,
            id=version_id,
            hash=selection.content_hashes[version_id],
        )
