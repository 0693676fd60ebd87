"""The extension point. A kind of detector is a spec that can load a `Detector`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, ClassVar, Protocol, Self

from pydantic import BeforeValidator, ConfigDict, field_validator

from ..core.chat import Chat
from ..core.corpus import DetectionTask, Examples, TrainingData
from ..core.detections import Detections
from ..core.specs import Formerly, Name, Operational, Spec
from .encoders.vectors import Vectors
from .identity import deciding_fields

TRAINING_FACTS = "training.json"
"""The platform's own file in a model's folder."""
_MAX_BATCH_SIZE = 10_000_000
TrainingCorpora = Annotated[
    tuple[str, ...] | None, BeforeValidator(lambda one: [one] if isinstance(one, str) else one)
]
Calibrate = Annotated[bool, Formerly(False)]


class Detector(Protocol):
    """For example:

    class Shouting:
        def detect(self, texts):
            loud = np.array([[text.isupper()] for text in texts])
            return Detections(scores=loud, predicted=loud)
    """

    def detect(self, texts: Sequence[str]) -> Detections: ...


@dataclass(frozen=True)
class Context:
    """What the platform hands to a detector."""

    task: DetectionTask
    folder: Path
    """Where a trainable detector keeps what it has learned."""
    chat: Callable[[Any], Chat] | None = None
    """Gives a chat, with stored answers, for a `LanguageModel`."""
    vectors: Vectors = field(default_factory=Vectors)


class DetectorSpec(Spec):
    model_config = ConfigDict(use_attribute_docstrings=False)  # Slow, and no form shows them.

    implementation: ClassVar[int] = 1
    """Raise it with any change to the code that could change a prediction."""
    guesses: ClassVar[bool] = False
    """Whether the scores are the chances of a random guess, which scoring then simulates."""
    unexported: ClassVar[tuple[str, ...]] = ()
    """Files that its training saves, that hold words of the texts, and that `load` does not need."""

    kind: str
    name: Operational[Name]
    description: Operational[str] = ""
    terms: Operational[str] = ""
    batch_size: Operational[int] = 5000
    """Texts detected and stored at a time."""
    training_corpora: Operational[TrainingCorpora] = None
    """The labelled corpora that it learned from elsewhere, to count leaks. None is unknown."""
    export: Operational[str | None] = None
    """The folder that it was read from, if it is an exported detector. Its content is hashed."""

    @field_validator("batch_size")
    @classmethod
    def _is_a_size(cls, size: int) -> int:
        """A validator, since a kind that gives its own default would lose a constrained type."""
        if not 1 <= size <= _MAX_BATCH_SIZE:
            raise ValueError(f"must be from 1 to {_MAX_BATCH_SIZE:,}")
        return size

    @property
    def learns(self) -> bool:
        return False

    @property
    def adapts(self) -> bool:
        """Whether it looks at a sample of the texts, without labels, before it detects."""
        return False

    @property
    def needs_training(self) -> bool:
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
        return False

    @property
    def teachers(self) -> tuple[str, ...]:
        """The corpora that it learns from, if the spec names any."""
        return ()

    def for_machine(self, on_card: bool) -> Self:
        """With what suits the machine that will run it. A card idles between small batches."""
        if on_card and self.uses_gpu and "batch_size" not in self.model_fields_set:
            return self.model_copy(update={"batch_size": self.batch_size * 10})
        return self

    def check_machine(self) -> None:
        """Raises `Unavailable` if this machine lacks the hardware or the program to run it."""

    def emotions(self, task: DetectionTask) -> tuple[str, ...]:
        """What it can name, in the order of its output columns."""
        return task.emotions

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        """Hashes or versions of what it reads besides the text. Must not load a model.

        Raises `Unavailable` when this machine lacks one of them.
        """
        return {}

    def adapt(self, texts: Sequence[str], context: Context) -> dict[str, Any]:
        """Saves into `context.folder` what it makes of these texts. Returns facts for a card."""
        raise NotImplementedError

    def load(self, context: Context) -> Detector:
        raise NotImplementedError

    def built_in_training(self) -> list[TrainingData]:
        """What it had learned from before it got here, besides `training_corpora`."""
        return []

    def check_can_export(self) -> None:
        """Raises `UserError` if what it saves holds training texts."""

    def reveals(self) -> list[str]:
        """For the card of an export: what its files can tell of the texts that it learned from."""
        if not self.learns:
            return ["It has learned nothing from the exporter's texts."]
        return ["Unknown: its kind does not say what its files hold."]

    def resolved(self, task: DetectionTask) -> dict[str, Any]:
        """Everything that decides its predictions, but for the training data."""
        return deciding_fields(self) | {
            "implementation": self.implementation,
            "language": task.language,
            "emotions": list(self.emotions(task)),
            "resources": self.resources(task),
        }


class TrainableSpec(DetectorSpec):
    training_corpora: TrainingCorpora = ()
    trained_on: Operational[TrainingCorpora] = None
    """The corpora to learn from, if not just the one to be scored. Their content is hashed."""

    @property
    def learns(self) -> bool:
        return True

    @property
    def teachers(self) -> tuple[str, ...]:
        return (self.trained_on or ()) if self.needs_training else ()

    def train(self, examples: Examples, context: Context) -> dict[str, Any]:
        """Saves into `context.folder` all that `load` needs. Returns facts for the warehouse."""
        raise NotImplementedError
