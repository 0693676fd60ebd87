"""The steps of a study. A step is a flow's request, with what the planner must know about it.

A flow that the registry marks as a step needs no class here, unless `Step`'s defaults do not fit.
"""

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import Annotated, Any, ClassVar, Self, cast

from pydantic import BeforeValidator, SerializeAsAny, ValidationError, create_model
from typing_extensions import override

from ..annotation.request import AddLabelsRequest, SampleRequest
from ..benchmarking.request import BenchmarkRequest
from ..core.errors import suggest_choices
from ..core.flow_registry import FLOWS
from ..core.requests import Budget, Option, Request, describe_faults
from ..detection.request import DistillRequest, PredictRequest
from ..frames.request import FrameRequest
from ..generation.request import SynthesizeRequest, TranslateRequest

NameLookup = Callable[[str], str]


class Phase(IntEnum):
    """The order in which the planner runs the steps that it may move."""

    MAKE_CORPORA = 1
    BENCHMARK = 2
    ANALYSE = 3


@dataclass(frozen=True)
class NewCorpus:
    """A corpus that a step will make."""

    name: str
    language: str


class Step(Request):
    """One step. By default it analyses its `corpus`, with its `detector` if it names one."""

    phase: ClassVar[Phase] = Phase.ANALYSE
    is_movable: ClassVar[bool] = False
    """Whether the planner may reorder it, so that each large model is loaded once."""
    needs_parser: ClassVar[bool] = False
    """Whether it needs a spaCy pipeline with a parser for the corpora that it reads."""
    aliases: ClassVar[dict[str, str]] = {}
    """Other names that a study may use for its fields, each with the field's own name."""

    step: str
    """The name of its flow."""

    @classmethod
    def nest(cls, options: dict[str, Any]) -> dict[str, Any]:
        """Resolve the aliases, and refuse a budget, since all steps share the study's."""
        if any(options.get(name) for name in ("budget", *Budget.model_fields)):
            raise ValueError("a budget belongs to the whole study, not to one step")
        for alias, name in cls.aliases.items():
            if alias in options and name in options:
                raise ValueError(f"{alias} and {name} are one setting, so give only one of them")
        return super().nest({cls.aliases.get(key, key): value for key, value in options.items()})

    @property
    def runs_in_a_dry_run(self) -> bool:
        """Whether it makes corpora or counts LLM requests, which a dry run has to know about."""
        return self.phase != Phase.ANALYSE or "dry_run" in self.options()

    def input_corpora(self) -> tuple[str, ...]:
        """Return the corpora that it reads."""
        corpus = dict(self).get("corpus")
        return (corpus,) if corpus else ()

    def new_corpus(self) -> NewCorpus | None:
        """Return the corpus that it makes, if any."""
        return None

    def models(self) -> tuple[str, ...]:
        """Return the detectors, or the LLM, that it uses."""
        detector = dict(self).get("detector")
        return (detector,) if detector else ()

    def required_models(self) -> tuple[str, ...]:
        """Return those of its models that this machine has to be able to run."""
        return self.models()

    def flow_calls(self, study_limit: int | None) -> list[dict[str, Any]]:
        """Return the parameters of each run of its flow. The smaller of two limits holds."""
        parameters = {name: value for name, value in self if name != "step"}
        if "limit" in parameters:
            limits = filter(None, [study_limit, parameters["limit"]])
            parameters["limit"] = min(limits, default=None)
        return [parameters]

    def describe(self) -> str:
        """Return its line in the plan."""
        groups = "".join(f", by {attribute}" for attribute in dict(self).get("by", ()))
        return " ".join([self.step, *self.input_corpora()[:1]]) + groups

    def with_detectors(self, detectors: tuple[str, ...]) -> Self:
        """Return it with other detectors. A step that has no list of them stays as it is."""
        if "detectors" not in type(self).model_fields:
            return self
        return self.model_copy(update={"detectors": detectors})

    def with_default_name(self, corpus_name: NameLookup, model_name: NameLookup) -> Self:
        """Return it with a name for the corpus that it makes, if the user gave none."""
        return self


class IngestStep(Step):
    """Stores a corpus. Options for reading it belong in the corpus's own spec."""

    phase: ClassVar[Phase] = Phase.MAKE_CORPORA
    is_movable: ClassVar[bool] = True

    corpus: str
    """A stored corpus, a catalog name, or the path of a YAML spec."""


class TranslateStep(TranslateRequest, Step):
    """Translates a corpus."""

    phase: ClassVar[Phase] = Phase.MAKE_CORPORA
    is_movable: ClassVar[bool] = True

    @override
    def input_corpora(self) -> tuple[str, ...]:
        return (self.translation.corpus,)

    @override
    def new_corpus(self) -> NewCorpus:
        return NewCorpus(str(self.translation.name), self.translation.to)

    @override
    def models(self) -> tuple[str, ...]:
        return (self.translation.model,)

    @override
    def describe(self) -> str:
        translation = self.translation
        return f"translate {translation.corpus} with {translation.model} as {translation.name}"

    @override
    def with_default_name(self, corpus_name: NameLookup, model_name: NameLookup) -> Self:
        translation = self.translation
        name = translation.corpus_name(
            corpus_name(translation.corpus), model_name(translation.model)
        )
        named = translation.model_copy(update={"name": name})
        return self.model_copy(update={"translation": named})


class SynthesizeStep(SynthesizeRequest, Step):
    """Has an LLM write a corpus."""

    phase: ClassVar[Phase] = Phase.MAKE_CORPORA
    is_movable: ClassVar[bool] = True

    @override
    def input_corpora(self) -> tuple[str, ...]:
        return ()

    @override
    def new_corpus(self) -> NewCorpus:
        return NewCorpus(self.synthesis.name, self.synthesis.language)

    @override
    def models(self) -> tuple[str, ...]:
        return (self.synthesis.model,)

    @override
    def describe(self) -> str:
        return f"synthesize with {self.synthesis.model} as {self.synthesis.name}"


class BenchmarkStep(BenchmarkRequest, Step):
    """Scores detectors, without those that this machine cannot run."""

    phase: ClassVar[Phase] = Phase.BENCHMARK
    is_movable: ClassVar[bool] = True

    skip_unavailable: bool = True
    """Leave out the detectors that this machine cannot run, instead of failing."""

    @override
    def models(self) -> tuple[str, ...]:
        return self.detectors

    @override
    def describe(self) -> str:
        subject = self.corpus
        if self.grouping:
            subject += f", grouping {self.grouping}"
        if self.variants and self.variants.prompts:
            subject += f", prompts {'/'.join(self.variants.prompts)}"
        return f"benchmark {subject}: {', '.join(self.detectors)}"


class CompareStep(Step):
    """Runs `compare-translations` once for each detector."""

    is_movable: ClassVar[bool] = True

    corpora: tuple[str, str]
    """The two translations."""
    detectors: tuple[str, ...]
    """The detectors whose scores to compare."""

    @override
    def input_corpora(self) -> tuple[str, ...]:
        return self.corpora

    @override
    def models(self) -> tuple[str, ...]:
        return self.detectors

    @override
    def required_models(self) -> tuple[str, ...]:
        return ()  # It may compare stored results, imported ones too.

    @override
    def flow_calls(self, study_limit: int | None) -> list[dict[str, Any]]:
        pair = {"corpus_a": self.corpora[0], "corpus_b": self.corpora[1]}
        return [pair | {"detector": detector} for detector in self.detectors]

    @override
    def describe(self) -> str:
        return f"compare-translations {' and '.join(self.corpora)}: {', '.join(self.detectors)}"


class FrameStep(FrameRequest, Step):
    """Builds a word's semantic frames."""

    is_movable: ClassVar[bool] = True
    needs_parser: ClassVar[bool] = True

    @override
    def input_corpora(self) -> tuple[str, ...]:
        return (self.request.corpus,)

    @override
    def describe(self) -> str:
        return f"frame {self.request.corpus}: {self.request.word}"


class SampleStep(SampleRequest, Step):
    """Draws a sheet. Its `purpose` is also called `for`, as on the command line."""

    aliases: ClassVar[dict[str, str]] = {"for": "purpose"}

    only_new: bool = True
    """Draw only among the texts that came since the last sheet, so that a repeat draws nothing."""

    @override
    def describe(self) -> str:
        return f"sample {self.corpus} to {self.output}"


class AddLabelsStep(AddLabelsRequest, Step):
    """Adds filled sheets. Its `file` is also called `sheet`.

    To choose a worksheet, write `file: {path: FILE, sheet: NAME}`.
    """

    aliases: ClassVar[dict[str, str]] = {"sheet": "file"}

    only_new: bool = True
    """Skip the files that are missing, still blank, or added already, so that a repeat adds nothing."""

    @override
    @classmethod
    def options(cls) -> dict[str, Option]:
        return {name: each for name, each in super().options().items() if name != "sheet"}

    @override
    def describe(self) -> str:
        file = self.file if isinstance(self.file, str) else self.file.label
        return f"add-labels {file} to {self.corpus}"


class DistillStep(DistillRequest, Step):
    """Trains a student, which later steps can name as a detector."""

    phase: ClassVar[Phase] = Phase.BENCHMARK

    @override
    def models(self) -> tuple[str, ...]:
        return (self.teacher,)

    @override
    def describe(self) -> str:
        return f"distill {self.teacher} on {self.corpus} as {self.name}"


class PredictStep(PredictRequest, Step):
    """Writes a corpus's predictions to a table or a file. Its `file` is called `corpus`."""

    aliases: ClassVar[dict[str, str]] = {"corpus": "file"}

    @override
    def input_corpora(self) -> tuple[str, ...]:
        return (self.file if isinstance(self.file, str) else self.file.label,)

    @override
    def describe(self) -> str:
        destination = self.to_table or self.output or "a new file"
        return f"predict {self.input_corpora()[0]} with {self.detector} to {destination}"


_SPECIAL_STEPS: dict[str, type[Step]] = {
    "add-labels": AddLabelsStep,
    "benchmark": BenchmarkStep,
    "compare-translations": CompareStep,
    "distill": DistillStep,
    "frame": FrameStep,
    "ingest": IngestStep,
    "predict": PredictStep,
    "sample": SampleStep,
    "synthesize": SynthesizeStep,
    "translate": TranslateStep,
}
STEP_NAMES = [name for name, entry in FLOWS.items() if entry.is_study_step]


@cache
def step_model(name: str) -> type[Step]:
    """Return the model of the step that runs the flow of this name."""
    if name in _SPECIAL_STEPS:
        return _SPECIAL_STEPS[name]
    bases = (FLOWS[name].request_model(), Step)
    return cast(type[Step], create_model(f"{name.title()}Step", __base__=bases))


def _parse_step(fields: Any) -> Any:
    if not isinstance(fields, dict):
        return fields
    name = str(fields.get("step", ""))
    if name not in STEP_NAMES:
        advice = suggest_choices(name, STEP_NAMES).rstrip(".")
        raise ValueError(f"there is no step '{name}'. {advice}")
    model = step_model(name)
    try:
        return model.model_validate(fields)
    except ValidationError as error:
        # Name a field as the user wrote it, which may be by its alias.
        written = {field: alias for alias, field in model.aliases.items() if alias in fields}

        def spell(path: list[str]) -> str:
            return ".".join(written.get(part, part) for part in path)

        faults = describe_faults(error, spell, [*model.options(), *model.aliases])
        raise ValueError(f"in this {name} step, {faults.rstrip('.')}") from None


AnyStep = Annotated[SerializeAsAny[Step], BeforeValidator(_parse_step)]
