"""The steps of a study. Each says what it reads, needs and makes, and which flow runs it."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Annotated, Any, ClassVar, Literal, Self

from pydantic import AliasChoices, Field, PositiveInt

from ..annotation.request import SampleRequest
from ..benchmarking.request import LEAST_COVERAGE
from ..core.labels import LabelOrigin
from ..core.requests import DateOrder, Names, PositiveShare, Share
from ..core.specs import Spec
from ..corpora.spec import Layout
from ..detection.request import Variants
from ..frames.request import FrameRequest
from ..generation.request import Synthesis, Translation

Namer = Callable[[str], str]


class Phase(IntEnum):
    MAKE_CORPORA = 1
    BENCHMARK = 2
    ANALYSE = 3


@dataclass(frozen=True)
class Call:
    flow: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Made:
    corpus: str
    language: str


class Step(Spec):
    phase: ClassVar[Phase] = Phase.MAKE_CORPORA
    needs_parser: ClassVar[bool] = False
    """Whether it needs a spaCy pipeline with a parser for the corpora that it reads."""
    keeps_its_place: ClassVar[bool] = False
    """Whether no other step may be moved past it."""
    counts_requests: ClassVar[bool] = False
    """Whether it runs in a dry run, although it analyses."""

    def reads(self) -> tuple[str, ...]:
        return ()

    def models(self) -> tuple[str, ...]:
        """The detectors, or the LLM, that it uses."""
        return ()

    def needs(self) -> tuple[str, ...]:
        """Those of its models that this machine has to be able to run."""
        return self.models()

    def makes(self) -> Made | None:
        return None

    def calls(self, limit: int | None) -> list[Call]:
        raise NotImplementedError

    def described(self) -> str:
        raise NotImplementedError

    def with_detectors(self, detectors: tuple[str, ...]) -> Self:
        """A step that compares no detectors stays as it is."""
        has_them = "detectors" in type(self).model_fields
        return self.model_copy(update={"detectors": detectors}) if has_them else self

    def named(self, corpus_name: Namer, model_name: Namer) -> Self:
        """With a name for what it makes, if the user gave none."""
        return self


class IngestStep(Step):
    step: Literal["ingest"]
    corpus: str

    def reads(self) -> tuple[str, ...]:
        return (self.corpus,)

    def calls(self, limit: int | None) -> list[Call]:
        return [Call("ingest", {"corpus": self.corpus})]

    def described(self) -> str:
        return f"ingest {self.corpus}"


class TranslateStep(Translation, Step):
    step: Literal["translate"]

    def reads(self) -> tuple[str, ...]:
        return (self.corpus,)

    def models(self) -> tuple[str, ...]:
        return (self.model,)

    def makes(self) -> Made:
        return Made(str(self.name), self.to)

    def calls(self, limit: int | None) -> list[Call]:
        return [Call("translate", {"translation": self, "limit": limit})]

    def described(self) -> str:
        return f"translate {self.corpus} with {self.model} as {self.name}"

    def named(self, corpus_name: Namer, model_name: Namer) -> Self:
        name = self.corpus_name(corpus_name(self.corpus), model_name(self.model))
        return self.model_copy(update={"name": name})


class SynthesizeStep(Synthesis, Step):
    step: Literal["synthesize"]

    def models(self) -> tuple[str, ...]:
        return (self.model,)

    def makes(self) -> Made:
        return Made(self.name, self.language)

    def calls(self, limit: int | None) -> list[Call]:
        return [Call("synthesize", {"synthesis": self, "limit": limit})]

    def described(self) -> str:
        return f"synthesize with {self.model} as {self.name}"


class BenchmarkStep(Variants, Step):
    phase: ClassVar[Phase] = Phase.BENCHMARK

    step: Literal["benchmark"]
    corpus: str
    detectors: tuple[str, ...]
    grouping: str | None = None
    least_coverage: Share = LEAST_COVERAGE
    """Rejects a detector that has a readable answer for a smaller share of the texts."""
    limit: PositiveInt | None = None
    """This step's sample size, unless the study's is smaller."""

    def reads(self) -> tuple[str, ...]:
        return (self.corpus,)

    def models(self) -> tuple[str, ...]:
        return self.detectors

    def calls(self, limit: int | None) -> list[Call]:
        own = self.model_dump(
            mode="json", include={"corpus", "detectors", "grouping", "least_coverage"}
        )
        limit = min(filter(None, [limit, self.limit]), default=None)
        return [
            Call("benchmark", own | {"limit": limit, "variants": self, "skip_unavailable": True})
        ]

    def described(self) -> str:
        subject = self.corpus + (f", grouping {self.grouping}" if self.grouping else "")
        subject += f", prompts {'/'.join(self.prompts)}" if self.prompts else ""
        return f"benchmark {subject}: {', '.join(self.detectors)}"


class CompareStep(Step):
    phase: ClassVar[Phase] = Phase.ANALYSE

    step: Literal["compare-translations"]
    corpora: tuple[str, str]
    detectors: tuple[str, ...]

    def reads(self) -> tuple[str, ...]:
        return self.corpora

    def models(self) -> tuple[str, ...]:
        return self.detectors

    def needs(self) -> tuple[str, ...]:
        return ()  # It may compare stored results, imported ones too.

    def calls(self, limit: int | None) -> list[Call]:
        pair = {"corpus_a": self.corpora[0], "corpus_b": self.corpora[1]}
        return [Call("compare-translations", pair | {"detector": d}) for d in self.detectors]

    def described(self) -> str:
        return f"compare-translations {' and '.join(self.corpora)}: {', '.join(self.detectors)}"


class FrameStep(FrameRequest, Step):
    phase: ClassVar[Phase] = Phase.ANALYSE
    needs_parser: ClassVar[bool] = True

    step: Literal["frame"]

    def reads(self) -> tuple[str, ...]:
        return (self.corpus,)

    def calls(self, limit: int | None) -> list[Call]:
        request = FrameRequest(**self.model_dump(exclude={"step"}))
        return [Call("frame", {"request": request, "limit": limit})]

    def described(self) -> str:
        return f"frame {self.corpus}: {self.word}"


class _MeasuringStep(Step):
    """Its fields are its flow's parameters."""

    phase: ClassVar[Phase] = Phase.ANALYSE
    keeps_its_place: ClassVar[bool] = True

    corpus: str

    def reads(self) -> tuple[str, ...]:
        return (self.corpus,)

    def models(self) -> tuple[str, ...]:
        return tuple(filter(None, [dict(self).get("detector")]))

    def calls(self, limit: int | None) -> list[Call]:
        arguments = self.model_dump(mode="json", exclude_none=True)
        return [Call(arguments.pop("step"), arguments)]


class SampleStep(SampleRequest, _MeasuringStep):
    step: Literal["sample"]
    dates: DateOrder | None = None
    only_new: bool = True

    def described(self) -> str:
        return f"sample {self.corpus} to {self.output}"


class AddLabelsStep(_MeasuringStep):
    step: Literal["add-labels"]
    file: str = Field(validation_alias=AliasChoices("sheet", "file"))
    annotator: str | None = None
    label_origin: LabelOrigin = "unstated"
    only_new: bool = True
    layout: Layout | None = None
    review: bool | None = None

    def described(self) -> str:
        return f"add-labels {self.file} to {self.corpus}"


class MeasureStep(_MeasuringStep):
    counts_requests: ClassVar[bool] = True

    step: Literal["measure"]
    detector: str | None = None
    by: Names = ()
    dates: DateOrder | None = None
    random_labels: bool = False

    def described(self) -> str:
        return f"measure {self.corpus}" + "".join(f", by {each}" for each in self.by)


class DistillStep(Step):
    phase: ClassVar[Phase] = Phase.BENCHMARK
    keeps_its_place: ClassVar[bool] = True

    step: Literal["distill"]
    teacher: str
    corpus: str
    name: str
    student: str = "student"
    size: PositiveInt | None = None
    share: PositiveShare | None = None
    trained_on: str | tuple[str, ...] | None = None

    def reads(self) -> tuple[str, ...]:
        return (self.corpus,)

    def models(self) -> tuple[str, ...]:
        return (self.teacher,)

    def calls(self, limit: int | None) -> list[Call]:
        return [Call("distill", self.model_dump(mode="json", exclude={"step"}))]

    def described(self) -> str:
        return f"distill {self.teacher} on {self.corpus} as {self.name}"


AnyStep = Annotated[
    FrameStep
    | IngestStep
    | TranslateStep
    | SynthesizeStep
    | BenchmarkStep
    | CompareStep
    | DistillStep
    | SampleStep
    | AddLabelsStep
    | MeasureStep,
    Field(discriminator="step"),
]
