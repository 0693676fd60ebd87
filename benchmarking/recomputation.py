"""Recomputing the groups and scores that a migration or a deletion has made outdated.

It works from stored texts, answers and predictions, so no model runs. Each step commits alone, so
an upgrade that is killed resumes with the next command.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
from sqlalchemy import Connection

from ..core.corpus import are_labelled
from ..corpora import arrangement
from ..corpora.folds import spans_folds
from ..corpora.queries import versions
from ..corpora.queries.history import StoredState, VersionState, rewrite_history
from ..corpora.queries.signatures import StoredSignatures
from ..db.connection import advisory_lock, transaction
from ..detection.reparsing import reparse_stored_answers
from ..workspace.progress import log
from .comparisons import compare_item_by_item, record_changes
from .leaderboards import publish
from .queries import outdated

# Groups that were wrongly merged may have left most texts in one fold.
_MAX_FOLD_IMBALANCE = 1.5


def recompute_outdated() -> None:
    """Recompute all that is outdated, if the warehouse is stamped as such."""
    with advisory_lock("upgrade"):
        cause = outdated.cause()
        if not cause:
            return
        if cause != "deletion":
            log.warning("Upgrading: scores are worked out again from the stored predictions.")
        reparse_stored_answers()
        for corpus_id in outdated.ungrouped_corpora():
            _regroup_corpus(corpus_id)
        for version_id in outdated.unscored_versions():
            publish(versions.get_version(version_id))
        record_changes(outdated.changed_evaluations())
        for pair in outdated.compared_pairs():
            compare_item_by_item(*pair)
        outdated.mark_up_to_date()


def _regroup_corpus(corpus_id: int) -> None:
    """Recompute the groups of texts in those versions of a corpus that need it."""
    with transaction() as connection, ThreadPoolExecutor(1) as executor:
        versions.lock_storage(connection)
        by_id = {version.id: version for version in versions.versions_of(connection, corpus_id)}
        signatures = StoredSignatures(connection, corpus_id)

        def rewrite(version_id: int, stored: StoredState) -> VersionState:
            version = by_id[version_id]
            state = stored.load(len(version.emotions))
            if not outdated.is_ungrouped(connection, version_id):
                return state
            outdated.recount_words(connection, state.keys)
            items = arrangement.ItemArrays.read(connection, state.keys)
            signatures.complete(items.text_ids, executor)
            return _regroup(connection, version, state, items, signatures)

        rewrite_history(connection, corpus_id, by_id, rewrite)


def _regroup(
    connection: Connection,
    version: versions.CorpusVersion,
    old: VersionState,
    items: arrangement.ItemArrays,
    signatures: StoredSignatures,
) -> VersionState:
    """Return a version's state with its groups recomputed, and update its counts and leaks.

    Its folds are kept unless a new group spans them or they are unbalanced, since new folds would
    discard the models that were trained on the old ones.
    """
    is_derived = version.parent_version_id is not None
    duplicates = arrangement.find_duplicates(items, signatures, None, is_derived)
    groups = arrangement.find_text_groups(items, signatures, duplicates, version.group_column)
    folds = arrangement.assign_corpus_folds(items, signatures, groups, old.gold, version.task)
    new = replace(old, duplicate_groups=duplicates, text_groups=groups)

    is_leaked = spans_folds(groups, old.folds, are_labelled(old.gold))
    imbalance = np.bincount(old.folds).max() / np.bincount(folds).max()
    if is_leaked.any() or imbalance > _MAX_FOLD_IMBALANCE:
        new = replace(new, folds=folds)
        versions.update_version(connection, version.id, folds_hash=arrangement.folds_hash(new))
    versions.update_version(connection, version.id, **arrangement.version_counts(items, new))
    outdated.store_fold_leaks(connection, version.id, items.text_ids[is_leaked])
    return new
