"""What a student may learn from, given what it will be scored on."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ...core.corpus import TrainingData
from ...core.errors import UserError
from ...core.hashing import digest
from ...corpora.duplicates.leaks import find_leaks, unlike
from ...corpora.queries.versions import CorpusVersion, current_version
from ...models.students.distillation_set import LEAST_TEXTS, DistillationSet
from ...workspace.progress import log
from ..queries import detectors, students


@dataclass(frozen=True)
class DistillationSource:
    """A lesson's texts, and whose answers about them count."""

    lesson_id: int
    drawn_from: CorpusVersion
    current: CorpusVersion
    folds: dict[int, int | None] = field(repr=False)
    """Each text's, if the student is cross-validated on their corpus."""
    teacher_id: int
    has_teacher_for_each_fold: bool
    teacher_knows_the_labels: bool

    def identity(self) -> dict[str, Any]:
        texts = digest([self.drawn_from.content_hash, list(self.folds.items())])
        teacher, _ = detectors.identity_and_spec(self.teacher_id)
        return {"taught_by": teacher, "lesson": texts, "corpus_version": self.drawn_from.id}

    def training_data(self) -> TrainingData:
        own = self.current
        told = (own.language, len(self.folds), "model", own.credit, own.terms)
        return TrainingData(own.corpus, own.training_hash, *told)

    def lesson(self, fold: int | None) -> DistillationSet:
        """Neither it nor its teacher has met this fold."""
        teacher_id = answering_id(self.teacher_id, fold if self.has_teacher_for_each_fold else None)
        asked = [text_id for text_id, own in self.folds.items() if own is None or own != fold]
        if len(asked) < LEAST_TEXTS / 2:
            raise UserError(
                f"Only {len(asked)} of the texts drawn from {self.current.corpus} may still teach: the "
                "others are gone, labelled, or like the scored ones. Run `distill` on other texts."
            )
        emotions = tuple(detectors.identity_and_spec(teacher_id)[1]["emotions"])
        rows = [
            row
            for row in students.readable_answers(teacher_id, asked)
            if len(row.scores) == len(emotions) and np.isfinite(np.array(row.scores, float)).all()
        ]
        if len(rows) < max(LEAST_TEXTS / 2, len(asked) / 2):
            raise UserError(
                f"The teacher has a readable answer for only {len(rows):,} of {len(asked):,} texts."
            )
        if len(rows) < len(asked):
            log.warning("Left out: %d texts without a readable answer", len(asked) - len(rows))
        texts, scores, predicted = zip(*rows, strict=True)
        said = (emotions, np.array(scores), np.array(predicted))
        return DistillationSet(
            list(texts), self.current.language, *said, self.teacher_knows_the_labels
        )


def answering_id(teacher_id: int, fold: int | None) -> int:
    """A fold's model answers about texts of all folds, so its answers are stored apart."""
    if fold is None:
        return teacher_id
    _, spec = detectors.identity_and_spec(teacher_id)
    return detectors.register_detector(spec | {"part": fold})[0]


def lesson_texts(
    lesson_id: int, scored: CorpusVersion | None, cross_validated: bool
) -> tuple[CorpusVersion, CorpusVersion, dict[int, int | None]]:
    """The version that was drawn from, the current one, and the texts with their folds."""
    drawn_from = students.lesson_version(lesson_id)
    is_own = scored is not None and scored.corpus == drawn_from.corpus
    current = (scored if is_own else current_version(drawn_from.corpus)) or drawn_from
    folds = students.lesson_folds(lesson_id, current)
    if is_own and cross_validated:
        return drawn_from, current, dict(folds)
    text_ids = list(folds)
    if text_ids and scored and (theirs := students.scored_labelled_texts(scored)):
        text_ids = unlike(theirs, text_ids)
    return drawn_from, current, dict.fromkeys(text_ids)


def meets_any(scored: CorpusVersion, learned_from: list[int]) -> bool:
    """Of a detector whose training data is known only in part, no leak found means unknown."""
    return any(map(len, find_leaks(scored.id, (), tuple(learned_from)).values()))
