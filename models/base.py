"""The interface of detectors. A kind of detector is a spec that can load a `Detector`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, Protocol, Self

from pydantic import BeforeValidator, ConfigDict, field_validator

from ..core.chat import Chat
from ..core.corpus import DetectionTask, Examples, TrainingData
from ..core.detections import Detections
from ..core.specs import Name, Operational, Spec
from .encoders.vectors import VectorCache
from .identity import deciding_fields

TRAINING_FACTS_FILE = "training.json"
"""The file in a model's folder in which the platform records the size and time of its training."""
_MAX_BATCH_SIZE = 10_000_000
_GPU_BATCH_FACTOR = 10


def _as_list(value: Any) -> Any:
    """Wrap a single name in a list."""
    return [value] if isinstance(value, str) else value


TrainingCorpora = Annotated[tuple[str, ...] | None, BeforeValidator(_as_list)]


class Detector(Protocol):
    """A loaded model that finds emotions in texts.

    Example:
        class Shouting:
            def detect(self, texts):
                loud = np.array([[text.isupper()] for text in texts])
                return Detections(scores=loud, predicted=loud)
    """

    def detect(self, texts: Sequence[str]) -> Detections:
        """Return scores and labels, with a row for each text and a column for each emotion."""
        ...


@dataclass(frozen=True)
class Context:
    """What the platform gives a detector to train or load with."""

    task: DetectionTask
    folder: Path
    """Where a trainable detector keeps what it has learned."""
    chat: Callable[[Any], Chat] | None = None
    """Opens a chat with a `LanguageModel`. Its answers are stored."""
    vectors: VectorCache = field(default_factory=VectorCache)
    """The cache of text embeddings."""
    is_in_a_run: bool = False
    """Whether the process is ours. A model inside a user's program may be forked, or one of many."""


class DetectorSpec(Spec):
    """The settings of a detector. Subclass it and implement `load` to add a kind of detector."""

    model_config = ConfigDict(use_attribute_docstrings=False)  # Slow, and no form shows them.

    implementation: ClassVar[int] = 1
    """Raise it with any change to the code that could change a prediction."""
    scores_are_probabilities: ClassVar[bool] = False
    """Whether every score lies between 0 and 1, which validation then checks."""
    is_random_guesser: ClassVar[bool] = False
    """Whether the scores are the probabilities of a random guess, which scoring then simulates."""
    unexported: ClassVar[tuple[str, ...]] = ()
    """Saved files to leave out of an export: they hold training words, and `load` needs none."""

    kind: str
    name: Operational[Name]
    description: Operational[str] = ""
    terms: Operational[str] = ""
    batch_size: Operational[int] = 5000
    """How many texts are detected and stored at a time."""
    training_corpora: Operational[TrainingCorpora] = None
    """The labelled corpora that it learned from elsewhere, to count leaks. None is unknown."""
    export: Operational[str | None] = None
    """The folder that it was read from, if it is an exported detector. Its content is hashed."""

    @field_validator("batch_size")
    @classmethod
    def _check_batch_size(cls, size: int) -> int:
        """Check the range here, as a subclass with its own default would lose a constrained type."""
        if not 1 <= size <= _MAX_BATCH_SIZE:
            raise ValueError(f"must be from 1 to {_MAX_BATCH_SIZE:,}")
        return size

    @property
    def learns(self) -> bool:
        """Whether it is trained on labelled texts."""
        return False

    @property
    def adapts(self) -> bool:
        """Whether it looks at a sample of the texts, without labels, before it detects."""
        return False

    @property
    def needs_training(self) -> bool:
        """Whether it has to be trained here. An export comes already trained."""
        return self.learns and not self.export

    @property
    def is_fitted_export(self) -> bool:
        """Whether it is an export that keeps the language and the emotions that it was made for."""
        return bool(self.export) and (self.learns or self.adapts)

    @property
    def uses_gpu(self) -> bool:
        """Whether it runs on a GPU where there is one."""
        return False

    @property
    def requires_gpu(self) -> bool:
        """Whether it refuses to run without a GPU."""
        return False

    @property
    def corpora_to_train_on(self) -> tuple[str, ...]:
        """The corpora that it is to be trained on, if the spec names any."""
        return ()

    def for_machine(self, on_gpu: bool) -> Self:
        """Return a copy with the defaults that suit a machine with or without a GPU.

        A GPU idles between small batches, so it gets larger ones unless the user chose a size.
        """
        if on_gpu and self.uses_gpu and "batch_size" not in self.model_fields_set:
            return self.model_copy(update={"batch_size": self.batch_size * _GPU_BATCH_FACTOR})
        return self

    def check_machine(self) -> None:
        """Raise `Unavailable` if this machine lacks the hardware or the program to run it."""

    def emotions(self, task: DetectionTask) -> tuple[str, ...]:
        """Return the emotions that it can name, in the order of its output columns."""
        return task.emotions

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        """Return hashes or versions of what it reads besides the text, without loading a model.

        Raises:
            Unavailable: This machine lacks one of them.
        """
        return {}

    def adapt(self, texts: Sequence[str], context: Context) -> dict[str, Any]:
        """Adapt to unlabelled texts, save the result in `context.folder`, and return facts on it."""
        raise NotImplementedError

    def load(self, context: Context) -> Detector:
        """Return the detector, reading anything that it has learned from `context.folder`."""
        raise NotImplementedError

    def own_terms(self) -> list[str]:
        """Return the terms of use of the detector itself, without those of its training data."""
        return [self.terms] if self.terms else []

    def built_in_training(self) -> list[TrainingData]:
        """Return the data that its ready-made parts were trained on, besides `training_corpora`."""
        return []

    def check_can_export(self) -> None:
        """Raise `UserError` if what it saves holds training texts."""

    def reveals(self) -> list[str]:
        """Return sentences for an export's model card, on what its files reveal of training texts."""
        if not self.learns:
            return ["It has learned nothing from the exporter's texts."]
        return ["Unknown: its kind does not say what its files hold."]

    def resolved(self, task: DetectionTask) -> dict[str, Any]:
        """Return, as JSON, everything that decides its predictions except the training data."""
        return deciding_fields(self) | {
            "implementation": self.implementation,
            "language": task.language,
            "emotions": list(self.emotions(task)),
            "resources": self.resources(task),
        }


class TrainableSpec(DetectorSpec):
    """The settings of a detector that learns from labels. Subclasses also implement `train`."""

    training_corpora: TrainingCorpora = ()
    trained_on: Operational[TrainingCorpora] = None
    """The corpora to learn from, if not just the one to be scored. Their content is hashed."""

    @property
    def learns(self) -> bool:
        """Whether it is trained on labelled texts."""
        return True

    @property
    def corpora_to_train_on(self) -> tuple[str, ...]:
        """The corpora in `trained_on`, unless it needs no training."""
        return (self.trained_on or ()) if self.needs_training else ()

    def train(self, examples: Examples, context: Context) -> dict[str, Any]:
        """Train, save all that `load` needs in `context.folder`, and return facts to store."""
        raise NotImplementedError
