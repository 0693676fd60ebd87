"""Detecting emotions by prompting a language model."""

import json
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from ...core.chat import HARMLESS_TEXT, Answer, Request
from ...core.corpus import DetectionTask, Examples
from ...core.detections import Detections
from ...core.errors import UserError
from ...core.hashing import text_seed
from ...core.labels import NEUTRAL, NOT_ANNOTATED, PRESENT, emotion_name
from ...workspace import machine
from ...workspace.settings import Settings
from ..base import Context, Detector, TrainableSpec, TrainingCorpora
from . import runners
from .model import LanguageModel
from .prompts import PromptName, object_schema, prompt_of
from .templates import Template, without_control_tokens

_PAPER_A_TEMPERATURE = 0.3


class LlmSpec(TrainableSpec, LanguageModel):
    implementation: ClassVar[int] = 3

    batch_size: int = 2000
    training_corpora: TrainingCorpora = None
    prompt: PromptName | None = None
    """The default is basic for a single-label corpus, else multi-label."""
    template: str | None = None
    """A Jinja file that replaces the prompt's wording."""
    output: Literal["auto", "text", "schema", "function"] = "auto"
    """auto asks for a schema, unless the model is local, has its own template, or refuses one."""
    label_scoring: bool = False
    """Where a prompt asks for one choice, ranks the choices by likelihood instead of generating."""
    temperature: NonNegativeFloat | None = None
    """The default is 0.3 for the multi-label prompt, else 0."""
    shots: NonNegativeInt = 0
    """How many training texts are shown as examples."""
    seed: int = 0
    replicate: PositiveInt = 1
    offered: tuple[str, ...] = ()
    """The emotions to offer, if not the corpus's own."""
    opposites: dict[str, str] = {}

    @model_validator(mode="after")
    def _runner_can_do_it(self) -> Self:
        if self.label_scoring and self.runner != "local":
            raise ValueError("label_scoring needs runner: local")
        if self.output in ("schema", "function") and self.runner == "local":
            raise ValueError(
                f"output: {self.output} needs a server; a local model offers label_scoring"
            )
        return self

    @property
    def learns(self) -> bool:
        return self.shots > 0

    @property
    def uses_gpu(self) -> bool:
        return not self.endpoint and self.runner != "seq2seq"

    @property
    def requires_gpu(self) -> bool:
        # A program that the user names may be one of vLLM's CPU builds.
        is_on_cpu = bool(Settings().vllm) and not machine.gpus()
        return self.runner == "vllm" and not self.endpoint and not is_on_cpu

    def for_machine(self, on_card: bool) -> Self:
        return self  # Its `concurrency` fills a card, not its batches.

    def check_machine(self) -> None:
        runners.check_machine(self)

    def emotions(self, task: DetectionTask) -> tuple[str, ...]:
        if self.runner == "seq2seq":
            raise UserError(f"{self.name} only translates. It is no detector.")
        if not (emotions := tuple(map(emotion_name, self.offered)) or task.emotions):
            raise UserError(
                f"The corpus has no labels. List some, as in {self.name},offered=[joy,fear]."
            )
        return emotions

    def prompt_for(self, task: DetectionTask) -> PromptName:
        return self.prompt or ("basic" if task.single_label else "multi-label")

    def wording(self, task: DetectionTask) -> Template:
        return Template(self.prompt_for(task), self.template)

    @property
    def output_form(self) -> str:
        if self.output != "auto":
            return self.output
        # A user's own template may ask for anything.
        return "text" if self.runner == "local" or self.template else "schema"

    def optional_fields(self) -> set[str]:
        insisted = {
            "temperature": self.temperature is not None,
            "response_format": self.output == "schema",
        }
        return super().optional_fields() - {name for name in insisted if insisted[name]}

    def locations(self) -> set[str]:
        return super().locations() | {"template"}

    def asking(self, task: DetectionTask) -> dict[str, Any]:
        prompt = self.prompt_for(task)
        return {"prompt": prompt, "has_neutral": task.has_neutral, "members": task.members}

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        found = {"weights": self.weights(), "template": self.wording(task).source}
        return (
            found | self.asking(task) | ({"server": self.answering_server} if self.endpoint else {})
        )

    def resolved(self, task: DetectionTask) -> dict[str, Any]:
        found = super().resolved(task) | {"output": self.output_form}
        return {k: v for k, v in found.items() if k != "precision" or self.runner == "local"}

    def check_can_export(self) -> None:
        if self.shots:
            raise UserError(f"{self.name} puts training texts into its prompt. Leave out shots.")

    def reveals(self) -> list[str]:
        return ["It holds the name of a model, and any template of the exporter's as it was."]

    def train(self, examples: Examples, context: Context) -> dict[str, Any]:
        """Picks the examples: annotated in full, from the training split, label by label in turn."""
        names, offered = np.array(context.task.emotions), {*self.emotions(context.task)}
        by_label: dict[tuple[str, ...], list[dict[str, Any]]] = {}
        for row in np.random.RandomState(self.seed).permutation(len(examples)):
            gold = examples.gold[row]
            present = names[gold == PRESENT].tolist()
            fits = len(present) <= 1 or self.prompt_for(context.task) == "multi-label"
            if (
                fits
                and offered >= {*present}
                and not examples.is_dev[row]
                and NOT_ANNOTATED not in gold
            ):
                shot = {"text": examples.texts[row], "present": present or [NEUTRAL]}
                by_label.setdefault(tuple(present[:1]), []).append(shot)
        turns = [
            shots[turn]
            for turn in range(self.shots)
            for shots in by_label.values()
            if turn < len(shots)
        ]
        if len(turns) < self.shots:
            raise UserError(f"Only {len(turns)} training texts can be examples. Lower `shots`.")
        (context.folder / "examples.json").write_text(json.dumps(turns[: self.shots]))
        return {"examples": turns[: self.shots]}

    def load(self, context: Context) -> Detector:
        return Prompted(self, context)


class Prompted:
    def __init__(self, spec: LlmSpec, context: Context) -> None:
        assert context.chat
        task, self.spec, self.chat = context.task, spec, context.chat(spec)
        self.emotions = spec.emotions(task)
        self.prompt = prompt_of(self.emotions, spec.asking(task), spec.opposites)
        labels, self.as_json = self.prompt.labels, spec.output_form != "text"
        self.template = spec.wording(task)
        self.scoring = spec.label_scoring and self.prompt.single_choice
        default = _PAPER_A_TEMPERATURE if spec.prompt_for(task) == "multi-label" else 0.0
        self.temperature = default if spec.temperature is None else spec.temperature
        shots = json.loads((context.folder / "examples.json").read_text()) if spec.shots else []
        self.values = {
            "labels": labels,
            "options": [
                {"label": label, "code": code, "members": task.members.get(label, [])}
                for label, code in zip(labels, self.prompt.codes(), strict=True)
            ],
            "has_neutral": task.has_neutral,
            "language": task.language,
            "as_json": self.as_json,
            "examples": [
                {
                    "text": without_control_tokens(shot["text"]),
                    "answer": self._written(shot["present"]),
                }
                for shot in shots
            ],
        }

    def _written(self, present: list[str]) -> str:
        answer = self.prompt.example(present)
        if self.as_json:
            answer = {"answer": answer}
        if isinstance(answer, dict):
            return json.dumps(answer, ensure_ascii=False)
        return ", ".join(answer) if isinstance(answer, list) else answer

    def request(self, text: str) -> Request:
        spec = self.spec
        return Request(
            prompt=self.template.render(text=without_control_tokens(text), **self.values),
            max_tokens=spec.answer_room(self.prompt.max_tokens),
            temperature=self.temperature,
            seed=text_seed(f"{spec.replicate}:{text}", spec.seed) % 2**31,
            schema=object_schema({"answer": self.prompt.schema()}) if self.as_json else None,
            as_function=spec.output == "function",
            choices=tuple(self.prompt.codes()) if self.scoring else (),
        )

    def detect(self, texts: Sequence[str]) -> Detections:
        def without_quotes(index: int, answer: Answer) -> Answer:
            return self.prompt.only_its_reading(texts[index], answer)

        requests = list(map(self.request, texts))
        answers = self.chat.ask(requests, self.request(HARMLESS_TEXT), without_quotes)
        return self.prompt.detections(texts, answers, len(self.emotions))
