"""Tests between results that share no leaderboard: successive runs, or two translations."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, NamedTuple

from ..core.errors import UserError
from ..core.specs import is_spec_file
from ..corpora.duplicates.groups import merge_groupings
from ..corpora.queries.versions import get_version
from ..detection.queries.evaluations import Evaluation, get_evaluation
from .queries import changes, paired_corpora
from .queries.decisions import Labels, read_labels, read_origins
from .statistics.differences import Difference, paired_differences, unpaired_difference
from .statistics.outcomes import Outcomes
from .statistics.resampling import resample
from .stored_outcomes import load_outcomes, resample_outcomes

_Pair = tuple[Evaluation, Evaluation]


class _Side(NamedTuple):
    """The first or the second members of some pairs, which are all on one set of texts."""

    outcomes: list[Outcomes]
    labels: Labels


def record_changes(evaluation_ids: Sequence[int]) -> None:
    """Test each result's macro-F1 against the previous one of the same name, and store the tests."""
    pairs_by_versions: dict[tuple[int, int], list[_Pair]] = {}
    for current_id, previous_id in changes.previous_results(evaluation_ids).items():
        current = get_evaluation(current_id)
        previous = get_evaluation(previous_id)
        version_ids = (current.version_id, previous.version_id)
        pairs_by_versions.setdefault(version_ids, []).append((current, previous))
    rows = []
    for (version_id, previous_version_id), pairs in pairs_by_versions.items():
        rows += _change_rows(pairs, paired=version_id == previous_version_id)
    changes.store_changes(evaluation_ids, rows)


def _change_rows(pairs: list[_Pair], paired: bool) -> list[dict[str, Any]]:
    """Test pairs of a current and a previous result, all from the same two corpus versions."""
    sides = _load_on_shared_emotions(pairs)
    if not sides:
        return []
    current_side, previous_side = sides
    current_resamples = resample_outcomes(current_side.outcomes, current_side.labels)
    # An unpaired test needs independent weights on its two sides.
    previous_resamples = resample_outcomes(
        previous_side.outcomes, previous_side.labels, seed=0 if paired else 1
    )
    rows = []
    for (current, previous), a, b in zip(pairs, current_resamples, previous_resamples, strict=True):
        differences = paired_differences(a, b) if paired else [unpaired_difference(a, b)]
        keys = {"evaluation_id": current.id, "previous_id": previous.id, "paired": paired}
        for difference in differences:
            if difference and difference.metric == "macro_f1":
                rows.append(keys | asdict(difference))
    return rows


def compare_item_by_item(evaluation_a: int, evaluation_b: int) -> tuple[int, list[Difference]]:
    """Run and store a paired test of A minus B on the items that two corpora share.

    Two items are the same if they have one id and derive from one original text.

    Returns:
        The number of shared items, and the differences. There are none if the corpora share no item
        or no emotion.
    """
    pair = (get_evaluation(evaluation_a), get_evaluation(evaluation_b))
    items_a, items_b = (read_origins(evaluation).with_row_index() for evaluation in pair)
    shared = items_a.join(items_b, ["item_id", "origin"], maintain_order="left")
    sides = _load_on_shared_emotions([pair]) if len(shared) else []
    differences = []
    if sides:
        outcomes = []
        groups = []
        rows_by_side = shared.select("index", "index_right").to_numpy().T
        for side, rows in zip(sides, rows_by_side, strict=True):
            outcomes.append(side.outcomes[0].subset(rows))
            groups.append(side.labels.groups[rows])
        # Unless both corpora are single-label, both are scored as multi-label.
        if any(one.top_choice is None for one in outcomes):
            outcomes = [replace(one, top_choice=None) for one in outcomes]
        differences = paired_differences(*resample(outcomes, merge_groupings(*groups)))
    stored = [{"n": len(shared)} | asdict(difference) for difference in differences]
    paired_corpora.store_item_differences(evaluation_a, evaluation_b, stored)
    return len(shared), differences


def compare_translations(evaluation_a: int, evaluation_b: int) -> tuple[int, list[Difference]]:
    """Do as `compare_item_by_item`, but refuse corpora that have nothing to compare."""
    shared, differences = compare_item_by_item(evaluation_a, evaluation_b)
    if not differences:
        raise UserError("The two corpora have no scored text with the same source.")
    return shared, differences


def name_on_leaderboard(detector: str) -> str:
    """Return the name that the views give a detector, from the way that a user refers to it.

    A bare name is not looked up, since imported predictions have a name and no spec.
    """
    if not is_spec_file(detector) and "=" not in detector:
        return detector
    from ..models.registry import detector_spec  # Scoring alone does not need the models.

    return detector_spec(detector).name


def _load_on_shared_emotions(pairs: list[_Pair]) -> list[_Side]:
    """Load both sides of the pairs on the emotions that their corpora share, or none without any."""
    versions = [get_version(evaluation.version_id) for evaluation in pairs[0]]
    shared = sorted(set(versions[0].emotions) & set(versions[1].emotions))
    if not shared:
        return []
    sides = []
    for version, evaluations in zip(versions, zip(*pairs, strict=True), strict=True):
        labels = read_labels(version, evaluations[0].n)
        outcomes = [
            load_outcomes(version, labels, evaluation).select_emotions(shared)
            for evaluation in evaluations
        ]
        sides.append(_Side(outcomes, labels))
    return sides
