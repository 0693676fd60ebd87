"""Recomputing the groups and scores that a migration or a deletion has made outdated.

It works from stored texts, answers and predictions, so no model runs. Each step commits alone, so
an upgrade that is killed resumes with the next command.
"""

from dataclasses import replace

import numpy as np

from ..corpora.folds import spans_folds
from ..corpora.queries import versions
from ..corpora.storing import assign_groups_and_folds
from ..db.connection import advisory_lock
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
        for version_id in outdated.ungrouped_versions():
            _regroup(versions.get_version(version_id))
        for version_id in outdated.unscored_versions():
            publish(versions.get_version(version_id))
        record_changes(outdated.changed_evaluations())
        for pair in outdated.compared_pairs():
            compare_item_by_item(*pair)
        outdated.mark_up_to_date()


def _regroup(version: versions.CorpusVersion) -> None:
    """Recompute a version's groups of texts.

    Its folds are kept unless a new group spans them or they are unbalanced, since new folds would
    discard the models that were trained on the old ones.
    """
    corpus = versions.load_corpus(version)
    stored = versions.item_frame(version.id).select("text_id", "fold")
    arrangement = assign_groups_and_folds(corpus)
    old_folds = stored["fold"].to_numpy()
    is_leaked = spans_folds(arrangement.groups, old_folds, arrangement.labelled)
    imbalance = np.bincount(old_folds).max() / np.bincount(arrangement.folds).max()
    needs_new_folds = bool(is_leaked.any() or imbalance > _MAX_FOLD_IMBALANCE)
    if not needs_new_folds:
        arrangement = replace(arrangement, folds=old_folds)
    outdated.store_regrouped(
        version.id,
        corpus.items["text"],
        arrangement,
        has_new_folds=needs_new_folds,
        leaked_by_folds=stored["text_id"].to_numpy()[is_leaked],
    )
