"""Detecting emotions by prompting a language model."""

import json
from collections.abc import Sequence
from typing import Any, Literal, Self

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from ...core.chat import Answer, Request
from ...core.corpus import NOT_ANNOTATED, PRESENT, Examples, Task
from ...core.detections import Detections
from ...core.errors import UserError
from ...core.hashing import text_seed
from ...core.labels import NEUTRAL, emotion_name
from ...core.llm_specs import PromptName
from ..base import Context, Detector, TrainableSpec, TrainingCorpora
from .answers import content
from .model import LanguageModel
from .prompts import object_schema, prompt_named
from .templates import Template, defused

_PAPER_A_TEMPERATURE = 0.3


class LlmSpec(TrainableSpec, LanguageModel):
    batch_size: int = 2000
    training_corpora: TrainingCorpora = None
    prompt: PromptName | None = None
    """The default is basic for a single-label corpus, else multi-label."""
    template: str | None = None
    """A Jinja file that replaces the prompt's wording."""
    output: Literal["text", "schema", "function"] = "text"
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
        if self.output != "text" and self.runner == "local":
            raise ValueError(
                f"output: {self.output} needs a server; a local model offers label_scoring"
            )
        return self

    @property
    def learns(self) -> bool:
        return self.shots > 0

    @property
    def uses_gpu(self) -> bool:
        return not self.endpoint

    @property
    def requires_gpu(self) -> bool:
        return self.runner == "vllm" and not self.endpoint

    def emotions(self, task: Task) -> tuple[str, ...]:
        if not (emotions := tuple(map(emotion_name, self.offered)) or task.emotions):
            raise UserError(
                f"The corpus has no labels. List some, as in {self.name},offered=[joy,fear]."
            )
        return emotions

    def prompt_for(self, task: Task) -> PromptName:
        return self.prompt or ("basic" if task.single_label else "multi-label")

    def wording(self, task: Task) -> Template:
        return Template(self.prompt_for(task), self.template)

    def resources(self, task: Task) -> dict[str, Any]:
        return {
            "weights": self.weights(),
            "prompt": self.prompt_for(task),
            "template": self.wording(task).source,
            "has_neutral": task.has_neutral,
            "members": task.members,
        }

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
        labels = list(dict.fromkeys([*self.emotions, *[NEUTRAL] * task.has_neutral]))
        self.prompt = prompt_named(spec.prompt_for(task), labels, task.members, spec.opposites)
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
            "as_json": spec.output != "text",
            "examples": [
                {"text": defused(shot["text"]), "answer": self._written(shot["present"])}
                for shot in shots
            ],
        }

    def _written(self, present: list[str]) -> str:
        answer = self.prompt.example(present)
        if self.spec.output != "text":
            answer = {"answer": answer}
        if isinstance(answer, dict):
            return json.dumps(answer, ensure_ascii=False)
        return ", ".join(answer) if isinstance(answer, list) else answer

    def request(self, text: str) -> Request:
        spec = self.spec
        return Request(
            prompt=self.template.render(text=defused(text), **self.values),
            max_tokens=spec.answer_room(self.prompt.max_tokens),
            temperature=self.temperature,
            seed=text_seed(f"{spec.replicate}:{text}", spec.seed) % 2**31,
            schema=None
            if spec.output == "text"
            else object_schema({"answer": self.prompt.schema()}),
            as_function=spec.output == "function",
            choices=tuple(self.prompt.codes()) if self.scoring else (),
        )

    def read(self, text: str, answer: Answer) -> tuple[str, np.ndarray | None]:
        if answer.likelihoods:
            return "ok", np.array(answer.likelihoods)
        status, said = content(answer)
        if status != "ok":
            return status, None
        # An answer that quotes the text does not name the emotions that stand in the text.
        scores = self.prompt.read(said.replace(text, " ") if len(text.split()) > 2 else said)
        return "unreadable" if scores is None else "ok", scores

    def detect(self, texts: Sequence[str]) -> Detections:
        answers = self.chat.ask([self.request(text) for text in texts])
        scores = np.zeros((len(texts), len(self.prompt.labels)))
        predicted, statuses = np.zeros(scores.shape, bool), []
        for row, (text, answer) in enumerate(zip(texts, answers, strict=True)):
            status, found = self.read(text, answer)
            statuses.append(status)
            if found is not None:
                scores[row], predicted[row] = found, self.prompt.predicted(found)
        width = len(self.emotions)  # Without the neutral that was offered as "no emotion".
        return Detections(scores[:, :width], predicted[:, :width], statuses, answers=answers)
