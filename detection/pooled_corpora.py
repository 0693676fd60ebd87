"""Several corpora as one set of examples. The first leads: the model is made for texts like its own."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ..core.corpus import DetectionTask, Examples
from ..core.errors import UserError
from ..core.labels import NOT_ANNOTATED, PRESENT


def pooled_task(tasks: Sequence[DetectionTask]) -> DetectionTask:
    """All of their emotions, unless the first is a choice among its own labels or groups."""
    lead = tasks[0]
    if lead.single_label or lead.members:
        return lead
    return replace(lead, emotions=tuple(dict.fromkeys(e for task in tasks for e in task.emotions)))


def check_can_teach(corpus: str, own: DetectionTask, pooled: DetectionTask) -> None:
    if not _columns(own, pooled):
        raise UserError(f"{corpus} has none of the labels to learn: {', '.join(pooled.emotions)}.")


def pooled_examples(parts: Sequence[tuple[DetectionTask, Examples]]) -> Examples:
    """An emotion that a corpus lacks is not annotated in its texts. It is not absent."""
    if len(parts) == 1:
        return parts[0][1]
    task = pooled_task([own for own, _ in parts])
    each = [_relabelled(examples, own, task) for own, examples in parts]
    keys = [
        key and f"{number}:{key}"
        for number, examples in enumerate(each)
        for key in examples.group_keys or [None] * len(examples)
    ]
    return Examples(
        [text for examples in each for text in examples.texts],
        gold=np.vstack([examples.gold for examples in each]),
        is_dev=np.zeros(len(keys), bool),  # No one dev split has all of the emotions.
        group_keys=keys if any(keys) else None,
        corpora=np.repeat(np.arange(len(each)), list(map(len, each))),
        languages=tuple(own.language for own, _ in parts),
    )


def _columns(own: DetectionTask, pooled: DetectionTask) -> dict[str, list[int]]:
    """For each pooled emotion that the corpus has, its columns there."""
    sources = pooled.sources(own.emotions) or {e: [e] for e in pooled.emotions if e in own.emotions}
    return {name: list(map(own.emotions.index, emotions)) for name, emotions in sources.items()}


def _relabelled(examples: Examples, own: DetectionTask, pooled: DetectionTask) -> Examples:
    gold = np.full((len(examples), len(pooled.emotions)), NOT_ANNOTATED, np.int8)
    for name, columns in _columns(own, pooled).items():
        cells = examples.gold[:, columns]
        is_present = (cells == PRESENT).any(axis=1)
        gold[:, pooled.emotions.index(name)] = np.where(is_present, PRESENT, cells.min(axis=1))
    if not pooled.single_label:
        return replace(examples, gold=gold).subset((gold != NOT_ANNOTATED).any(axis=1))
    chosen = (gold == PRESENT).astype(np.int8)
    return replace(examples, gold=chosen).subset(chosen.sum(axis=1) == 1)
