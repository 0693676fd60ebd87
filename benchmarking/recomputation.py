"""Works out again, from stored texts, answers and predictions, what a migration or a deletion outdates.

No model runs. Each step commits alone, so an upgrade that is killed goes on with the next command.
"""

from dataclasses import replace

import numpy as np

from ..corpora.folds import spans_folds
from ..corpora.queries import versions
from ..corpora.storing import arrange
from ..db.connection import exclusive
from ..detection.reparsing import read_answers_again
from ..workspace.progress import log
from .comparisons import compare_item_by_item, record_changes
from .leaderboards import publish
from .queries import outdated

_MOST_IMBALANCE = 1.5  # Groups that were wrongly one may have left most texts in one fold.


def catch_up() -> None:
    with exclusive("upgrade"):
        if not (cause := outdated.cause()):
            return
        if cause != "deletion":
            log.warning("Upgrading: scores are worked out again from the stored predictions.")
        read_answers_again()
        for version_id in outdated.ungrouped_versions():
            _regroup(versions.get_version(version_id))
        for version_id in outdated.unscored_versions():
            publish(versions.get_version(version_id))
        record_changes(outdated.changed_evaluations())
        for pair in outdated.compared_pairs():
            compare_item_by_item(*pair)
        outdated.mark_up_to_date()


def _regroup(version: versions.CorpusVersion) -> None:
    """Sound folds are kept, and so are the models that were trained on them."""
    corpus = versions.load_corpus(version)
    stored, new = versions.item_frame(version.id).select("text_id", "fold"), arrange(corpus)
    folds = stored["fold"].to_numpy()
    leaked = spans_folds(new.groups, folds, new.labelled)
    imbalance = np.bincount(folds).max() / np.bincount(new.folds).max()
    new_folds = bool(leaked.any() or imbalance > _MOST_IMBALANCE)
    outdated.store_regrouped(
        version.id,
        corpus.items["text"],
        new if new_folds else replace(new, folds=folds),
        new_folds,
        stored["text_id"].to_numpy()[leaked],
    )
