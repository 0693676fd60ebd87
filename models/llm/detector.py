"""Detecting emotions by prompting a language model."""

import json
from collections.abc import Sequence
from typing import Any, ClassVar, Literal, Self

import numpy as np
from pydantic import NonNegativeFloat, NonNegativeInt, PositiveInt, model_validator

from ...core.chat import HARMLESS_TEXT, Answer, Request
from ...core.codebook import Codebook, question_in
from ...core.corpus import DetectionTask, Examples
from ...core.detections import Detections
from ...core.errors import UserError
from ...core.hashing import text_seed
from ...core.labels import NEUTRAL, NOT_ANNOTATED, PRESENT, emotion_name
from ...core.specs import Operational
from ...core.wording import count_of
from ...workspace import machine
from ...workspace.settings import Settings
from ..base import Context, Detector, TrainableSpec, TrainingCorpora
from . import runners
from .model import LanguageModel
from .prompts import PromptName, build_prompt, object_schema
from .templates import Template, without_control_tokens

_MULTI_LABEL_TEMPERATURE = 0.3  # As in Paper A.
_SHOTS_FILE = "examples.json"


class LlmSpec(TrainableSpec, LanguageModel):
    """The detector kind `llm`: a language model, with a prompt and any few-shot examples."""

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
    """The number of a repeated run. Each replicate samples with other seeds."""
    offered: tuple[str, ...] = ()
    """The emotions to offer, if not the corpus's own."""
    opposites: dict[str, str] = {}
    """Pairs of opposite emotions for the inverse prompt, if not the built-in ones."""
    codebook: Codebook | None = None
    """The question and the definitions to prompt with. The default is the corpus's codebook."""
    ignore_codebook: Operational[bool] = False
    """Keep the papers' wording of the prompt, even on a corpus that has a codebook."""

    @model_validator(mode="after")
    def _check_runner_supports_output(self) -> Self:
        if self.label_scoring and self.runner != "local":
            raise ValueError("label_scoring needs runner: local")
        if self.output in ("schema", "function") and self.runner == "local":
            raise ValueError(
                f"output: {self.output} needs a server; a local model offers label_scoring"
            )
        if (
            self.codebook
            and not self.template
            and self.prompt not in (None, "basic", "multi-label")
        ):
            raise ValueError(f"the prompt {self.prompt} cannot take a codebook")
        return self

    @property
    def follows_corpus_codebook(self) -> bool:
        """Whether a corpus's codebook words its prompt, as it does unless the user chose a wording."""
        chosen = (self.prompt, self.template, self.codebook, self.ignore_codebook, self.export)
        return not any(chosen)

    @property
    def learns(self) -> bool:
        """Whether it needs training, which for an LLM means picking few-shot examples."""
        return self.shots > 0

    @property
    def uses_gpu(self) -> bool:
        """Whether it runs on this machine's GPU, if there is one. Translators use the CPU."""
        return not self.endpoint and not self.only_translates

    @property
    def requires_gpu(self) -> bool:
        """Whether we would start vLLM for it, in a build that needs a GPU."""
        # A program that the user names may be one of vLLM's CPU builds.
        is_on_cpu = bool(Settings().vllm) and not machine.gpus()
        return self.runner == "vllm" and not self.endpoint and not is_on_cpu

    def for_machine(self, on_gpu: bool) -> Self:
        """Return the spec unchanged: `concurrency` keeps a GPU busy, whatever the batch size."""
        return self

    def check_machine(self) -> None:
        """Raise `Unavailable` if the model can be neither reached nor served from here."""
        runners.check_machine(self)

    def emotions(self, task: DetectionTask) -> tuple[str, ...]:
        """Return the emotions that the prompt offers."""
        if self.only_translates:
            raise UserError(f"{self.name} only translates. It is no detector.")
        emotions = tuple(map(emotion_name, self.offered)) or task.emotions
        if not emotions and self.codebook:
            emotions = self.codebook.emotions
        if not emotions:
            raise UserError(
                f"The corpus has no labels. List some, as in {self.name},offered=[joy,fear]."
            )
        return emotions

    def prompt_for(self, task: DetectionTask) -> PromptName:
        """Return the name of the prompt, with the default resolved."""
        return self.prompt or ("basic" if task.single_label else "multi-label")

    def template_for(self, task: DetectionTask) -> Template:
        """Load the user's template, or else the catalog's for the codebook or for the prompt."""
        return Template("codebook" if self.codebook else self.prompt_for(task), self.template)

    def temperature_for(self, task: DetectionTask) -> float:
        """Return the sampling temperature, with the default resolved."""
        if self.temperature is not None:
            return self.temperature
        return _MULTI_LABEL_TEMPERATURE if self.prompt_for(task) == "multi-label" else 0.0

    @property
    def output_form(self) -> str:
        """The field `output`, with auto resolved."""
        if self.output != "auto":
            return self.output
        # A user's own template may ask for anything.
        return "text" if self.runner == "local" or self.template else "schema"

    def optional_fields(self) -> set[str]:
        """Return the request fields that may be dropped, without those that the user has set."""
        fields = super().optional_fields()
        if self.temperature is not None:
            fields.discard("temperature")
        if self.output == "schema":
            fields.discard("response_format")
        return fields

    def locations(self) -> set[str]:
        """Return the fields that hold paths, whose content is hashed in place of the path."""
        return super().locations() | {"template"}

    def prompt_settings(self, task: DetectionTask) -> dict[str, Any]:
        """Return what `build_prompt` needs to build the prompt, now or for stored answers."""
        return {
            "prompt": self.prompt_for(task),
            "has_neutral": task.has_neutral,
            "members": task.members,
        }

    def resources(self, task: DetectionTask) -> dict[str, Any]:
        """Return the weights' version, the template, the prompt's settings and any server."""
        resources = {"weights": self.weights(), "template": self.template_for(task).source}
        resources |= self.prompt_settings(task)
        if self.endpoint:
            resources["server"] = self.answering_server
        return resources

    def resolved(self, task: DetectionTask) -> dict[str, Any]:
        """Return all that decides its predictions. Precision counts only for a local model."""
        fields = super().resolved(task) | {"output": self.output_form}
        if self.runner != "local":
            fields.pop("precision", None)
        if not self.codebook:
            del fields["codebook"]  # Earlier releases hashed the fields without it.
        return fields

    def check_can_export(self) -> None:
        """Refuse to export few-shot examples, which are training texts."""
        if self.shots:
            raise UserError(f"{self.name} puts training texts into its prompt. Leave out shots.")

    def reveals(self) -> list[str]:
        """Say what an export's files disclose."""
        sentences = ["It holds the name of a model, and any template of the exporter's as it was."]
        if self.codebook:
            sentences.append("It holds the codebook, with its definitions and examples.")
        return sentences

    def train(self, examples: Examples, context: Context) -> dict[str, Any]:
        """Pick and save the few-shot examples, taking one of each label in turn."""
        candidates_by_label = self._candidate_shots(examples, context.task)
        interleaved = [
            candidates[turn]
            for turn in range(self.shots)
            for candidates in candidates_by_label.values()
            if turn < len(candidates)
        ]
        if len(interleaved) < self.shots:
            available = count_of(len(interleaved), "training text")
            raise UserError(f"Only {available} can be examples. Lower `shots`.")
        shots = interleaved[: self.shots]
        (context.folder / _SHOTS_FILE).write_text(json.dumps(shots))
        return {"examples": shots}

    def _candidate_shots(
        self, examples: Examples, task: DetectionTask
    ) -> dict[str | None, list[dict[str, Any]]]:
        """Return the texts that can be examples, shuffled, and grouped by their first label.

        Such a text is fully annotated, is not in the dev split, and has labels that the prompt's
        answer can express.
        """
        emotions = np.array(task.emotions)
        offered = set(self.emotions(task))
        allows_several = self.prompt_for(task) == "multi-label"
        by_label: dict[str | None, list[dict[str, Any]]] = {}
        for row in np.random.RandomState(self.seed).permutation(len(examples)):
            gold = examples.gold[row]
            if examples.is_dev[row] or NOT_ANNOTATED in gold:
                continue
            present = emotions[gold == PRESENT].tolist()
            if offered >= set(present) and (allows_several or len(present) <= 1):
                shot = {"text": examples.texts[row], "present": present or [NEUTRAL]}
                by_label.setdefault(present[0] if present else None, []).append(shot)
        return by_label

    def load(self, context: Context) -> Detector:
        """Return the detector. The model is opened by the context's chat."""
        return PromptedDetector(self, context)


class PromptedDetector:
    """A detector that sends one request for each text, and parses the answers."""

    def __init__(self, spec: LlmSpec, context: Context) -> None:
        assert context.chat
        task = context.task
        self.spec = spec
        self.chat = context.chat(spec)
        self.emotions = spec.emotions(task)
        self.prompt = build_prompt(self.emotions, spec.prompt_settings(task), spec.opposites)
        self.as_json = spec.output_form != "text"
        self.template = spec.template_for(task)
        self.scores_labels = spec.label_scoring and self.prompt.single_choice
        self.temperature = spec.temperature_for(task)
        shots = json.loads((context.folder / _SHOTS_FILE).read_text()) if spec.shots else []
        self.template_values = {
            "labels": self.prompt.labels,
            "options": [
                {"label": label, "code": code, "members": task.members.get(label, [])}
                | {"category": spec.codebook and spec.codebook.category(label)}
                for label, code in zip(self.prompt.labels, self.prompt.codes(), strict=True)
            ],
            "has_neutral": task.has_neutral,
            "language": task.language,
            "single_choice": self.prompt.single_choice,
            "question": spec.codebook and question_in(spec.codebook.question, "en"),
            "instructions": spec.codebook and spec.codebook.instructions,
            "as_json": self.as_json,
            "examples": [
                {
                    "text": without_control_tokens(shot["text"]),
                    "answer": self._format_example_answer(shot["present"]),
                }
                for shot in shots
            ],
        }

    def _format_example_answer(self, present: list[str]) -> str:
        """Write a few-shot example's answer as the model is asked to write its own."""
        answer = self.prompt.example_answer(present)
        if self.as_json:
            answer = {"answer": answer}
        if isinstance(answer, dict):
            return json.dumps(answer, ensure_ascii=False)
        return ", ".join(answer) if isinstance(answer, list) else answer

    def request(self, text: str) -> Request:
        """Build the request for a text. Its seed depends on the text, and not on its batch."""
        spec = self.spec
        return Request(
            prompt=self.template.render(text=without_control_tokens(text), **self.template_values),
            max_tokens=spec.answer_token_limit(self.prompt.max_tokens),
            temperature=self.temperature,
            seed=text_seed(f"{spec.replicate}:{text}", spec.seed) % 2**31,
            schema=object_schema({"answer": self.prompt.schema()}) if self.as_json else None,
            as_function=spec.output == "function",
            choices=tuple(self.prompt.codes()) if self.scores_labels else (),
        )

    def detect(self, texts: Sequence[str]) -> Detections:
        """Ask the model about each text. An unreadable answer keeps its row, with a status."""

        def redact(index: int, answer: Answer) -> Answer:
            return self.prompt.redact(texts[index], answer)

        requests = [self.request(text) for text in texts]
        answers = self.chat.ask(requests, self.request(HARMLESS_TEXT), redact)
        return self.prompt.detections(texts, answers, len(self.emotions))
