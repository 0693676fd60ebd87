"""Pooling several labelled corpora into one training set.

The first corpus is the primary one: the model is made for texts like its own.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core.corpus import DetectionTask, Examples
from ..core.errors import UserError
from ..core.labels import NOT_ANNOTATED, PRESENT


def pooled_task(tasks: Sequence[DetectionTask]) -> DetectionTask:
    """Return the primary task with the emotions of all the tasks.

    A primary task that is single-label, or whose labels are groups, keeps its own labels only.
    """
    primary = tasks[0]
    if primary.single_label or primary.members:
        return primary
    emotions = dict.fromkeys(emotion for task in tasks for emotion in task.emotions)
    return replace(primary, emotions=tuple(emotions))


def check_shares_labels(corpus: str, task: DetectionTask, pooled: DetectionTask) -> None:
    """Refuse a training corpus that has none of the pooled task's labels."""
    if not _source_columns(task, pooled):
        raise UserError(f"{corpus} has none of the labels to learn: {', '.join(pooled.emotions)}.")


def pooled_examples(parts: Sequence[tuple[DetectionTask, Examples]]) -> Examples:
    """Join the examples of several corpora, each given with its task.

    An emotion that a corpus lacks counts as not annotated in its texts, and not as absent.
    """
    if len(parts) == 1:
        return parts[0][1]
    pooled = pooled_task([task for task, _ in parts])
    relabelled = [_relabel(examples, task, pooled) for task, examples in parts]
    # Two corpora may use the same key for unrelated groups.
    group_keys = [
        key and f"{number}:{key}"
        for number, examples in enumerate(relabelled)
        for key in examples.group_keys or [None] * len(examples)
    ]
    sizes = [len(examples) for examples in relabelled]
    return Examples(
        [text for examples in relabelled for text in examples.texts],
        gold=np.vstack([examples.gold for examples in relabelled]),
        is_dev=np.zeros(sum(sizes), bool),  # No one dev split has all of the emotions.
        group_keys=group_keys if any(group_keys) else None,
        corpora=np.repeat(np.arange(len(sizes)), sizes),
        languages=tuple(task.language for task, _ in parts),
    )


def _source_columns(task: DetectionTask, pooled: DetectionTask) -> dict[str, list[int]]:
    """Return, for each pooled label that a corpus has, the corpus's columns that stand for it."""
    sources = pooled.group_members_among(task.emotions)
    if not sources:
        sources = {emotion: [emotion] for emotion in pooled.emotions if emotion in task.emotions}
    return {
        label: [task.emotions.index(emotion) for emotion in emotions]
        for label, emotions in sources.items()
    }


def _relabel(examples: Examples, task: DetectionTask, pooled: DetectionTask) -> Examples:
    """Give a corpus's examples the pooled task's columns, and drop those left without a label."""
    gold = np.full((len(examples), len(pooled.emotions)), NOT_ANNOTATED, np.int8)
    for label, columns in _source_columns(task, pooled).items():
        cells = examples.gold[:, columns]
        is_present = (cells == PRESENT).any(axis=1)
        gold[:, pooled.emotions.index(label)] = np.where(is_present, PRESENT, cells.min(axis=1))
    if not pooled.single_label:
        return replace(examples, gold=gold).subset((gold != NOT_ANNOTATED).any(axis=1))
    one_hot = (gold == PRESENT).astype(np.int8)
    return replace(examples, gold=one_hot).subset(one_hot.sum(axis=1) == 1)
