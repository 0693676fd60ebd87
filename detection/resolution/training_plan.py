"""Which corpora a detector is trained on, and whether by cross-validation."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ...core.corpus import DetectionTask
from ...core.errors import UserError
from ...corpora.queries.versions import CorpusVersion
from ...models.base import DetectorSpec
from ...models.students.spec import StudentSpec
from ..pooled_corpora import check_shares_labels, pooled_task


@dataclass(frozen=True)
class TrainingPlan:
    """The labelled corpora that a detector is trained on. Empty if it learns from no labels."""

    versions: tuple[CorpusVersion, ...] = ()
    """The first is the primary corpus: the model is made for texts like its own."""
    cross_validated: bool = False

    def task(self) -> DetectionTask:
        """Return the task of a model trained on these corpora, and refuse one that adds no label."""
        pooled = pooled_task([version.task for version in self.versions])
        for version in self.versions[1:]:
            check_shares_labels(version.corpus, version.task, pooled)
        return pooled

    def hashed_fields(self) -> dict[str, Any]:
        """Return what this plan adds to a detector's identity."""
        if not self.versions:
            return {}
        primary, *others = self.versions
        fields: dict[str, Any] = {
            "training": "cross-validation" if self.cross_validated else "held-out",
            "training_data": primary.training_hash,
        }
        if self.cross_validated and primary.folds_hash:
            fields["folds"] = primary.folds_hash
        if others:
            fields["also_trained_on"] = [other.training_hash for other in others]
        return fields


def plan_training(
    spec: DetectorSpec,
    named_corpora: Sequence[CorpusVersion],
    scored: CorpusVersion | None,
    language: str,
) -> TrainingPlan:
    """Plan a detector's training on the named corpora, or else on the one that is scored.

    The primary corpus is the scored one if that is among them, and else the first in the texts'
    language. The detector is cross-validated if it trains on the scored corpus, and that corpus
    has no held-out split.
    """
    if not spec.needs_training or (isinstance(spec, StudentSpec) and not named_corpora):
        return TrainingPlan()
    if not named_corpora and scored:
        named_corpora = [scored]
    _check_labelled(spec, named_corpora)

    scored_hash = scored.training_hash if scored else None

    def preference(version: CorpusVersion) -> tuple[bool, bool]:
        return version.training_hash != scored_hash, version.language != language

    primary = min(named_corpora, key=preference)
    by_hash = {version.training_hash: version for version in named_corpora}
    others = [by_hash[key] for key in sorted(by_hash.keys() - {primary.training_hash})]
    if scored and primary.training_hash == scored_hash and primary.scored_split is None:
        # Not `primary`: an equal corpus under another name may have other folds.
        return TrainingPlan((scored, *others), cross_validated=True)
    return TrainingPlan((primary, *others))


def _check_labelled(spec: DetectorSpec, versions: Sequence[CorpusVersion]) -> None:
    unlabelled = [version.corpus for version in versions if not version.emotions]
    if unlabelled or not versions:
        causes = "".join(f" {corpus} has no labels." for corpus in unlabelled)
        raise UserError(
            f"{spec.name} has to learn first.{causes} Name a labelled corpus to be trained on."
        )
