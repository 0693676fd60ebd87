"""The six prompts for emotions: the form of each one's answer, and how that becomes scores.

Their wording is in `catalog/prompts/`.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from ...core.chat import Answer
from ...core.detections import Detections, top_label
from ...core.errors import UserError
from ...core.labels import NEUTRAL, PLUTCHIK
from .answers import extract_content, ran_out_thinking
from .reading.lines import CodeReader, LineReader, OppositeReader
from .reading.percentages import read_percentages
from .reading.structured import read_labels
from .reading.vocabulary import NOT_OFFERED, Vocabulary

PromptName = Literal["multi-label", "basic", "mask", "percent", "numeric", "inverse"]
_REDACTED = "read"
"""The finish reason of an answer of which only the status and the scores are kept."""
_PAPER_B_OPPOSITES = {"joy": "sadness", "love": "anger", "fear": "surprise", "positive": "negative"}
_PLUTCHIK_OPPOSITES = {
    "joy": "sadness",
    "trust": "disgust",
    "fear": "anger",
    "surprise": "anticipation",
}


class Prompt:
    """The `basic` prompt, which asks for one label by name, and the base of the other prompts.

    Args:
        labels: The emotions to offer, and then neutral if the corpus has it.
        members: For each label that is a group of emotions, the emotions in it.
    """

    max_tokens = 64
    single_choice = True
    """Whether the answer is one of `codes()`, so that label scoring can replace generating."""

    def __init__(self, labels: Sequence[str], members: Mapping[str, Sequence[str]]) -> None:
        self.labels = list(labels)
        self.vocabulary = Vocabulary(labels, members)
        self.reader = LineReader(self.vocabulary)

    def codes(self) -> list[str]:
        """Return the answer that stands for each label."""
        return self.labels

    def schema(self) -> dict[str, Any]:
        """Return the JSON schema of an answer."""
        return {"type": "string", "enum": self.codes()}

    def example_answer(self, present: list[str]) -> Any:
        """Return the correct answer, as a JSON value, for a few-shot example with these labels."""
        return self.codes()[self.labels.index(present[0])]

    def parse(self, content: str) -> tuple[np.ndarray, str] | None:
        """Return a score for each label and the status, or None if the answer is unreadable."""
        reading = read_labels(self.reader, content)
        if not reading:
            return None
        chosen = self.chosen_labels(reading.labels)
        if not chosen:
            return None
        scores = np.array([label in chosen for label in self.labels], float)
        return scores, "prose" if reading.in_prose else "ok"

    def chosen_labels(self, named: frozenset[str]) -> frozenset[str] | None:
        """Return the labels that an answer chooses by naming these, or None if it is invalid."""
        named = named or frozenset([NEUTRAL])
        return named if len(named) == 1 and named <= set(self.labels) else None

    def decide(self, scores: np.ndarray) -> np.ndarray:
        """Return whether each label is predicted, given one text's scores."""
        return top_label(scores[None])[0]

    def detections(self, texts: Sequence[str], answers: list[Answer], width: int) -> Detections:
        """Parse the answer for each text.

        Args:
            texts: The texts that were asked about.
            answers: The answer for each text.
            width: How many of the first labels become columns. A neutral after them is left out.
        """
        scores = np.zeros((len(texts), len(self.labels)))
        predicted = np.zeros(scores.shape, bool)
        statuses = []
        for row, (text, answer) in enumerate(zip(texts, answers, strict=True)):
            status, content = extract_content(answer)
            if answer.likelihoods:
                scores[row] = answer.likelihoods
                if answer.finish_reason == _REDACTED:
                    status = answer.text
            elif status == "ok":
                parsed = self.parse(_without_quotation(content, text))
                if parsed:
                    scores[row], status = parsed
                else:
                    status = "unreadable"
            predicted[row] = self.decide(scores[row])
            statuses.append(status)
        return Detections(scores[:, :width], predicted[:, :width], statuses, answers=answers)

    def redact(self, text: str, answer: Answer) -> Answer:
        """Replace an answer's words, which may quote a private text, by its status and scores."""
        if answer.finish_reason != "stop":
            # `ran_out_thinking` must still give the same result for what is stored.
            placeholder = "" if ran_out_thinking(answer) else "..."
            return replace(answer, text=placeholder, reasoning=None)
        detections = self.detections([text], [answer], len(self.labels))
        return replace(
            answer,
            text=detections.statuses()[0],
            finish_reason=_REDACTED,
            reasoning=None,
            likelihoods=detections.scores[0].tolist(),
        )


def _without_quotation(content: str, text: str) -> str:
    """Remove a quotation of the text from an answer, so that its emotion words do not count."""
    if text not in content:
        return content
    return re.sub(rf'(?i)(\btexto?) ["“]+{re.escape(text)}["”]+', r"\1", content)


class NumericPrompt(Prompt):
    """Asks for the number of one label."""

    def __init__(self, labels: Sequence[str], members: Mapping[str, Sequence[str]]) -> None:
        super().__init__(labels, members)
        self.reader = CodeReader(self.vocabulary, dict(zip(self.codes(), labels, strict=True)))

    def codes(self) -> list[str]:
        """Return the labels' numbers, counted from 1."""
        return [str(number) for number in range(1, len(self.labels) + 1)]


class MaskPrompt(NumericPrompt):
    """Asks for the bit mask of one label."""

    def codes(self) -> list[str]:
        """Return one-hot masks, such as 001, 010 and 100 for three labels."""
        width = len(self.labels)
        return [f"{1 << bit:0{width}b}" for bit in range(width)]


class InversePrompt(Prompt):
    """Asks for the opposite of the text's emotion. Without `opposites`, it uses built-in pairs."""

    def __init__(
        self,
        labels: Sequence[str],
        members: Mapping[str, Sequence[str]],
        opposites: Mapping[str, str],
    ) -> None:
        is_plutchik = set(labels) <= {*PLUTCHIK, NEUTRAL}
        pairs = opposites or (_PLUTCHIK_OPPOSITES if is_plutchik else _PAPER_B_OPPOSITES)
        reversed_pairs = {second: first for first, second in pairs.items()}
        self.opposites = {NEUTRAL: NEUTRAL, **pairs, **reversed_pairs}
        for label in labels:
            if label not in self.opposites:
                raise UserError(
                    f"The inverse prompt knows no opposite of '{label}'. Set `opposites`."
                )
        self.labels = list(labels)
        self.reader = OppositeReader(Vocabulary(self.codes(), members), self.opposites)

    def codes(self) -> list[str]:
        """Return the opposite of each label."""
        return [self.opposites[label] for label in self.labels]

    def chosen_labels(self, named: frozenset[str]) -> frozenset[str] | None:
        """Return the label whose opposite was named."""
        labels = frozenset(self.opposites.get(code, NOT_OFFERED) for code in named)
        return super().chosen_labels(labels)


class MultiLabelPrompt(Prompt):
    """Asks for all the labels that apply."""

    single_choice = False

    def schema(self) -> dict[str, Any]:
        """Return the schema of a list of labels."""
        return {"type": "array", "items": super().schema(), "maxItems": len(self.labels)}

    def example_answer(self, present: list[str]) -> Any:
        """Return the list of labels itself."""
        return present

    def chosen_labels(self, named: frozenset[str]) -> frozenset[str] | None:
        """Drop emotions that were not offered. An answer that names only such ones is invalid."""
        if not named:
            return frozenset([NEUTRAL])
        return (named - {NOT_OFFERED}) or None

    def decide(self, scores: np.ndarray) -> np.ndarray:
        """Predict every label that was named."""
        return scores > 0


class PercentPrompt(Prompt):
    """Asks for a percentage for each label. The label with the highest one is predicted."""

    single_choice = False

    def __init__(self, labels: Sequence[str], members: Mapping[str, Sequence[str]]) -> None:
        super().__init__(labels, members)
        self.max_tokens = 64 + 12 * len(labels)

    def schema(self) -> dict[str, Any]:
        """Return the schema of an object with a percentage for each label."""
        return object_schema(
            {label: {"type": "integer", "minimum": 0, "maximum": 100} for label in self.labels}
        )

    def example_answer(self, present: list[str]) -> Any:
        """Return 100 for the example's label and 0 for the others."""
        return {label: 100 if label == present[0] else 0 for label in self.labels}

    def parse(self, content: str) -> tuple[np.ndarray, str] | None:
        """Return the percentages scaled to sum to 1, or None unless one offered label dominates."""
        percentages = read_percentages(self.vocabulary, content) or {}
        scores = np.array([percentages.get(label, 0.0) for label in self.labels])
        is_tied = (scores == scores.max()).sum() > 1
        if is_tied or scores.max() <= percentages.get(NOT_OFFERED, 0):
            return None
        return scores / scores.sum(), "ok"


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    """Return the JSON schema of an object that has exactly these properties."""
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def build_prompt(
    emotions: Sequence[str], settings: Mapping[str, Any], opposites: Mapping[str, str]
) -> Prompt:
    """Build the prompt that a detector uses.

    Args:
        emotions: The emotions to offer.
        settings: The result of `LlmSpec.prompt_settings`, which the warehouse also keeps among a
            detector's resources.
        opposites: The user's pairs for the inverse prompt. It may be empty.
    """
    neutral = [NEUTRAL] if settings["has_neutral"] else []
    labels = list(dict.fromkeys([*emotions, *neutral]))
    if settings["prompt"] == "inverse":
        return InversePrompt(labels, settings["members"], opposites)
    prompt_classes = {
        "multi-label": MultiLabelPrompt,
        "basic": Prompt,
        "mask": MaskPrompt,
        "percent": PercentPrompt,
        "numeric": NumericPrompt,
    }
    return prompt_classes[settings["prompt"]](labels, settings["members"])
