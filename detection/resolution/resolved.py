"""The result of resolution: a detector about which nothing is left to decide."""

from dataclasses import dataclass, field
from pathlib import Path

from ...core.corpus import FOLDS, DetectionTask
from ...corpora.queries.versions import CorpusVersion
from ...models.base import DetectorSpec
from ...models.exports.folder import Export
from ...models.llm.model import LanguageModel
from ..distillation.training_set import DistillationSource
from ..folders import model_folder
from ..queries import detectors
from ..queries.evaluations import Declarations

Fold = int | None
"""The fold that a model was not trained on. None for the one model of a detector without folds."""


@dataclass(frozen=True, kw_only=True)
class ResolvedDetector:
    """A detector with its task, its training data and its identity. `Resolver` makes it."""

    id: int
    """The id under which its predictions are stored. It is `model_id` unless they are grouped."""
    model_id: int
    """The id under which its trainings are stored."""
    identity: str
    """The hash of all that decides the model's predictions."""
    spec: DetectorSpec
    """Its spec, with the precision and the batch size chosen for the machine that runs it."""
    task: DetectionTask
    """The language and the emotions of the model itself."""
    requested_task: DetectionTask
    """The task that it was resolved for. A model trained on other corpora may have another."""
    group_sources: dict[str, list[str]]
    """For each requested group of emotions, the model's emotions in it. Empty if not grouped."""
    scored_version_id: int | None
    """The corpus version that it is to be scored on, if any."""
    training_versions: tuple[CorpusVersion, ...]
    """The labelled corpora that it is trained on here. The first is the primary one."""
    cross_validated: bool
    """Whether it has one model for each fold of the scored corpus."""
    declared_versions: list[int] | None = None
    """The ids of the corpus versions that it learned from elsewhere, as its spec declares them in
    `training_corpora`. None is unknown."""
    adaptation_texts: tuple[str, ...] = field(repr=False)
    """The unlabelled texts that it adapts to. Empty if it does not adapt."""
    export: Export | None
    """The exported folder that it is read from, if any."""
    distillation: DistillationSource | None
    """For a student, the texts and the teacher's predictions that it learns from."""
    teacher: "ResolvedDetector | None"
    """For a student, its teacher, but only if that teacher has to be trained too."""
    terms: str
    """Its terms of use, with the inherited ones. Empty if none are stated."""

    @property
    def has_own_model(self) -> bool:
        """Whether a model has to be trained or adapted here before it can detect."""
        return bool(self.training_versions or self.adaptation_texts or self.distillation)

    @property
    def folds(self) -> list[Fold]:
        """The held-out fold of each of its models."""
        return list(range(FOLDS)) if self.cross_validated else [None]

    @property
    def primary_version(self) -> CorpusVersion | None:
        """The corpus version under which its trainings are recorded. None if it is not trained."""
        if self.training_versions:
            return self.training_versions[0]
        return self.distillation.drawn_from if self.distillation else None

    @property
    def emotions(self) -> tuple[str, ...]:
        """The emotions or groups that it predicts, in the order of its output columns."""
        return tuple(self.group_sources) or self.spec.emotions(self.task)

    def model_name(self, fold: Fold) -> str:
        """Return the name of a fold's model, both as a folder and in the warehouse."""
        return "model" if fold is None else f"fold-{fold}"

    def folder(self, fold: Fold) -> Path:
        """Return the folder that holds, or will hold, a fold's model."""
        if self.export:
            return self.export.model_folder
        return model_folder(self.identity) / self.model_name(fold)

    def is_trained(self, fold: Fold) -> bool:
        """Return whether a fold's model is ready to load."""
        if not self.primary_version:
            return not self.adaptation_texts or self.folder(fold).exists()
        # Both are checked, since the models folder may outlive a warehouse, or the reverse.
        return self.folder(fold).exists() and detectors.is_trained(
            self.model_id, self.model_name(fold)
        )

    def declarations(self) -> Declarations:
        """Return what an evaluation records of it besides its identity: lineage, prices and terms."""
        is_held_out = self.training_versions and not self.cross_validated
        llm = self.spec if isinstance(self.spec, LanguageModel) else None
        return Declarations(
            teacher_version_id=self.training_versions[0].id if is_held_out else None,
            declared_versions=self.declared_versions,
            input_price=llm.input_price if llm else None,
            output_price=llm.output_price if llm else None,
            terms=self.terms or None,
        )
