"""The distillation set: unlabelled texts that a teacher labels, for a student to learn from."""

from dataclasses import dataclass, field
from typing import Any, Self

import numpy as np

from ...core.corpus import TrainingData
from ...core.errors import UserError
from ...core.hashing import digest
from ...core.options import option
from ...core.wording import count_of
from ...corpora.duplicates.leaks import without_near_duplicates
from ...corpora.queries.versions import CorpusVersion, current_version
from ...models.students.distillation_set import (
    DEFAULT_DISTILLATION_TEXTS,
    MAX_DISTILLATION_TEXTS,
    MIN_DISTILLATION_TEXTS,
    DistillationSet,
)
from ...workspace.progress import log
from ..queries import detectors, students


def draw_distillation_set(version: CorpusVersion, size: int | None, share: float | None) -> int:
    """Draw a number or a share of a corpus's unlabelled texts, and return the id of the draw."""
    if size and share:
        raise UserError(f"Give {option('size')} or {option('share')}, not both.")
    available = students.count_eligible_texts(version)
    if available < MIN_DISTILLATION_TEXTS:
        split = f", outside its {version.scored_split} split" if version.scored_split else ""
        raise UserError(
            f"{version.corpus} has {count_of(available, 'different text')} without labels{split}, "
            f"and a student needs {MIN_DISTILLATION_TEXTS}.\n"
            f"Give {option('corpus')} a corpus of unlabelled texts, "
            f"and {option('trained_on')} one with labels."
        )
    wanted = round(share * available) if share else size or DEFAULT_DISTILLATION_TEXTS
    size = min(wanted, available)
    if not MIN_DISTILLATION_TEXTS <= size <= MAX_DISTILLATION_TEXTS:
        raise UserError(
            f"A student learns from {MIN_DISTILLATION_TEXTS} to {MAX_DISTILLATION_TEXTS:,} texts, "
            f"not {size:,}."
        )
    log.info(
        "The teacher labels %s of %s different unlabelled texts", f"{size:,}", f"{available:,}"
    )
    return students.draw_texts(version, size)


@dataclass(frozen=True, kw_only=True)
class DistillationSource:
    """The drawn texts that a student may learn from, and the teacher whose predictions it uses."""

    distillation_set_id: int
    drawn_from: CorpusVersion
    """The version that the texts were drawn from."""
    current: CorpusVersion
    """That corpus as it is now, in which some of the texts may be gone or labelled."""
    text_folds: dict[int, int | None] = field(repr=False)
    """Each text's fold by its id. Folds are None unless the student is cross-validated on them."""
    teacher_id: int
    teacher_is_cross_validated: bool
    teacher_saw_all_labels: bool
    """Whether the teacher was itself trained on all the labels that the student gets."""

    @classmethod
    def select(
        cls,
        distillation_set_id: int,
        scored: CorpusVersion | None,
        cross_validated: bool,
        *,
        teacher_id: int,
        teacher_is_cross_validated: bool,
        teacher_saw_all_labels: bool,
    ) -> Self:
        """Select the drawn texts that cannot leak the texts on which the student is scored.

        Under cross-validation on their own corpus, the texts keep their folds, and each model
        leaves one out. Otherwise the near-duplicates of the scored texts are dropped.
        """
        drawn_from = students.drawn_version(distillation_set_id)
        is_scored_corpus = scored is not None and scored.corpus == drawn_from.corpus
        latest = scored if is_scored_corpus else current_version(drawn_from.corpus)
        current = latest or drawn_from
        folds = students.eligible_text_folds(distillation_set_id, current)
        text_folds: dict[int, int | None]
        if is_scored_corpus and cross_validated:
            text_folds = dict(folds)
        else:
            text_folds = dict.fromkeys(_without_near_duplicates(list(folds), scored))
        return cls(
            distillation_set_id=distillation_set_id,
            drawn_from=drawn_from,
            current=current,
            text_folds=text_folds,
            teacher_id=teacher_id,
            teacher_is_cross_validated=teacher_is_cross_validated,
            teacher_saw_all_labels=teacher_saw_all_labels,
        )

    def hashed_fields(self) -> dict[str, Any]:
        """Return what the teacher and the texts add to the student's identity."""
        teacher_identity, _ = detectors.identity_and_spec(self.teacher_id)
        return {
            "taught_by": teacher_identity,
            "lesson": digest([self.drawn_from.content_hash, list(self.text_folds.items())]),
            "corpus_version": self.drawn_from.id,
        }

    def training_data(self) -> TrainingData:
        """Describe the texts as model-labelled training data, for an export's manifest."""
        return TrainingData(
            corpus=self.current.corpus,
            training_hash=self.current.training_hash,
            language=self.current.language,
            texts=len(self.text_folds),
            label_origin="model",
            credit=self.current.credit,
            terms=self.current.terms,
        )

    def distillation_set(self, fold: int | None) -> DistillationSet:
        """Return the texts outside a fold, as scored by a teacher that has not seen that fold."""
        teacher_fold = fold if self.teacher_is_cross_validated else None
        teacher_id = teacher_id_for_fold(self.teacher_id, teacher_fold)
        text_ids = [
            text_id
            for text_id, text_fold in self.text_folds.items()
            if text_fold is None or text_fold != fold
        ]
        if len(text_ids) < MIN_DISTILLATION_TEXTS / 2:
            raise UserError(
                f"The student can learn from only {len(text_ids)} of the texts drawn from "
                f"{self.current.corpus}. The others are deleted, labelled, or near-duplicates of "
                "the scored texts. Run `distill` on other texts."
            )

        _, teacher_fields = detectors.identity_and_spec(teacher_id)
        emotions = tuple(teacher_fields["emotions"])
        rows = [
            row
            for row in students.readable_predictions(teacher_id, text_ids)
            if len(row.scores) == len(emotions) and np.isfinite(np.array(row.scores, float)).all()
        ]
        if len(rows) < max(MIN_DISTILLATION_TEXTS / 2, len(text_ids) / 2):
            raise UserError(
                f"The teacher has a readable answer for only {len(rows):,} of {len(text_ids):,} texts."
            )
        unreadable = len(text_ids) - len(rows)
        if unreadable:
            log.warning("Left out: %s without a readable answer", count_of(unreadable, "text"))

        texts, scores, predicted = zip(*rows, strict=True)
        return DistillationSet(
            list(texts),
            self.current.language,
            emotions,
            np.array(scores),
            np.array(predicted),
            self.teacher_saw_all_labels,
        )


def teacher_id_for_fold(teacher_id: int, fold: int | None) -> int:
    """Return the id under which the predictions of one fold's teacher are stored.

    Each fold's model labels the texts of all folds, so each needs an id of its own.
    """
    if fold is None:
        return teacher_id
    _, fields = detectors.identity_and_spec(teacher_id)
    fold_teacher_id, _ = detectors.register_detector(fields | {"part": fold})
    return fold_teacher_id


def _without_near_duplicates(text_ids: list[int], scored: CorpusVersion | None) -> list[int]:
    """Drop the texts that are near-duplicates of those on which the student is scored."""
    if not text_ids or not scored:
        return text_ids
    scored_texts = students.scored_labelled_texts(scored)
    return without_near_duplicates(scored_texts, text_ids) if scored_texts else text_ids
