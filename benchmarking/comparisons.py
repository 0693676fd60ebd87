"""Tests between results that are on no one leaderboard: a run and the one before, or translations."""

from collections.abc import Sequence
from dataclasses import asdict, replace

from ..corpora.duplicates.groups import joined
from ..corpora.queries.versions import get_version
from ..detection.queries.evaluations import Evaluation, get_evaluation
from .queries import changes, paired_corpora
from .queries.decisions import Labels, read_labels, read_sources
from .statistics.differences import Difference, paired_differences, unpaired_difference
from .statistics.outcomes import Outcomes
from .statistics.resampling import resample
from .stored_outcomes import outcomes_of, resampled


def record_changes(evaluation_ids: Sequence[int]) -> None:
    """Tests each result's macro-F1 against the one before it under the same name."""
    by_versions: dict[tuple[int, int], list[list[Evaluation]]] = {}
    for ids in changes.previous_results(evaluation_ids).items():
        now, before = pair = [get_evaluation(each) for each in ids]
        by_versions.setdefault((now.version_id, before.version_id), []).append(pair)
    rows = []
    for (version_id, previous_version_id), pairs in by_versions.items():
        paired = version_id == previous_version_id
        if not (sides := _on_shared_emotions(pairs)):
            continue
        now, before = (
            resampled(outcomes, labels, seed=0 if paired else side)
            for side, (outcomes, labels) in enumerate(sides)
        )
        for (new, old), a, b in zip(pairs, now, before, strict=True):
            found = paired_differences(a, b) if paired else [unpaired_difference(a, b)]
            keys = {"evaluation_id": new.id, "previous_id": old.id, "paired": paired}
            rows += [keys | asdict(each) for each in found if each and each.metric == "macro_f1"]
    changes.store_changes(evaluation_ids, rows)


def compare_item_by_item(a: int, b: int) -> tuple[int, list[Difference]]:
    """Stores and returns A minus B on the items that have one id and go back to one text, with the
    number of those.
    """
    pair = [get_evaluation(a), get_evaluation(b)]
    first, second = (read_sources(each).with_row_index() for each in pair)
    shared = first.join(second, ["item_id", "origin"], maintain_order="left")
    differences = []
    if len(shared) and (whole := _on_shared_emotions([pair])):
        sides, groups = [], []
        places = shared.select("index", "index_right").to_numpy().T
        for ((outcomes,), labels), rows in zip(whole, places, strict=True):
            sides.append(outcomes.subset(rows))
            groups.append(labels.groups[rows])
        if any(side.top_choice is None for side in sides):
            sides = [replace(side, top_choice=None) for side in sides]
        differences = paired_differences(*resample(sides, joined(*groups)))
    paired_corpora.store_item_differences(
        a, b, [{"n": len(shared)} | asdict(d) for d in differences]
    )
    return len(shared), differences


def _on_shared_emotions(pairs: list[list[Evaluation]]) -> list[tuple[list[Outcomes], Labels]]:
    """The outcomes of the pairs' first and second members, which are each on one set of texts.
    Empty if their corpora share no emotion.
    """
    versions = [get_version(each.version_id) for each in pairs[0]]
    shared = sorted(set(versions[0].emotions) & set(versions[1].emotions))
    sides = []
    for version, evaluations in zip(versions, zip(*pairs, strict=True), strict=True):
        labels = read_labels(version, evaluations[0].n)
        sides.append(([outcomes_of(version, labels, e).on(shared) for e in evaluations], labels))
    return sides if shared else []
