"""The six ways of asking for emotions: what each answer looks like, and how it is read."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np

from ...core.chat import Answer
from ...core.detections import Detections, top_label
from ...core.errors import UserError
from ...core.labels import NEUTRAL, PLUTCHIK
from .answers import content, ran_out_thinking
from .reading.lines import CodeReader, LineReader, OppositeReader
from .reading.shares import read_shares
from .reading.structured import read_labels
from .reading.vocabulary import FOREIGN, Vocabulary

_ONLY_READING = "read"
_PAPER_B_OPPOSITES = {"joy": "sadness", "love": "anger", "fear": "surprise", "positive": "negative"}
_PLUTCHIK_OPPOSITES = {
    "joy": "sadness",
    "trust": "disgust",
    "fear": "anger",
    "surprise": "anticipation",
}
PromptName = Literal["multi-label", "basic", "mask", "percent", "numeric", "inverse"]


class Prompt:
    """`basic`: one label from the list."""

    max_tokens = 64
    single_choice = True

    def __init__(self, labels: Sequence[str], members: Mapping[str, Sequence[str]]) -> None:
        self.labels, self.vocabulary = list(labels), Vocabulary(labels, members)
        self.reader = LineReader(self.vocabulary)

    def codes(self) -> list[str]:
        """The answer that stands for each label."""
        return self.labels

    def schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": self.codes()}

    def example(self, present: list[str]) -> Any:
        return self.codes()[self.labels.index(present[0])]

    def read(self, said: str) -> tuple[np.ndarray, str] | None:
        """A score for each label and the status, or None if the answer cannot be read."""
        reading = read_labels(self.reader, said)
        if not reading or not (chosen := self.chosen(reading.labels)):
            return None
        scores = np.array([label in chosen for label in self.labels], float)
        return scores, "prose" if reading.in_prose else "ok"

    def chosen(self, named: frozenset[str]) -> frozenset[str] | None:
        named = named or frozenset([NEUTRAL])
        return named if len(named) == 1 and named <= {*self.labels} else None

    def predicted(self, scores: np.ndarray) -> np.ndarray:
        return top_label(scores[None])[0]

    def detections(self, texts: Sequence[str], answers: list[Answer], width: int) -> Detections:
        """The first `width` labels are the emotions. After them may come neutral, for none."""
        scores = np.zeros((len(texts), len(self.labels)))
        predicted, statuses = np.zeros(scores.shape, bool), []
        for row, (text, answer) in enumerate(zip(texts, answers, strict=True)):
            status, said = content(answer)
            if answer.likelihoods:
                scores[row] = answer.likelihoods
                status = answer.text if answer.finish_reason == _ONLY_READING else status
            elif status == "ok":
                found = self.read(_without_quotation(said, text))
                scores[row], status = found or (0, "unreadable")
            predicted[row] = self.predicted(scores[row])
            statuses.append(status)
        return Detections(scores[:, :width], predicted[:, :width], statuses, answers=answers)

    def only_its_reading(self, text: str, answer: Answer) -> Answer:
        """An answer without its words, which may quote the text."""
        if answer.finish_reason != "stop":
            return replace(answer, text="" if ran_out_thinking(answer) else "...", reasoning=None)
        found = self.detections([text], [answer], len(self.labels))
        status, scores = found.statuses()[0], found.scores[0].tolist()
        return replace(
            answer, text=status, finish_reason=_ONLY_READING, reasoning=None, likelihoods=scores
        )


def _without_quotation(said: str, text: str) -> str:
    """An answer that quotes the text does not name the emotions that stand in it."""
    return (
        re.sub(rf'(?i)(\btexto?) ["“]+{re.escape(text)}["”]+', r"\1", said)
        if text in said
        else said
    )


class Numeric(Prompt):
    def __init__(self, labels: Sequence[str], members: Mapping[str, Sequence[str]]) -> None:
        super().__init__(labels, members)
        self.reader = CodeReader(self.vocabulary, dict(zip(self.codes(), labels, strict=True)))

    def codes(self) -> list[str]:
        return [str(number) for number in range(1, len(self.labels) + 1)]


class Mask(Numeric):
    def codes(self) -> list[str]:
        return [f"{1 << place:0{len(self.labels)}b}" for place in range(len(self.labels))]


class Inverse(Prompt):
    def __init__(
        self, labels: Sequence[str], members: Mapping[str, Sequence[str]], own: Mapping[str, str]
    ) -> None:
        plutchik = set(labels) <= {*PLUTCHIK, NEUTRAL}
        pairs = own or (_PLUTCHIK_OPPOSITES if plutchik else _PAPER_B_OPPOSITES)
        self.opposite = {NEUTRAL: NEUTRAL, **pairs, **{b: a for a, b in pairs.items()}}
        if lacking := [label for label in labels if label not in self.opposite]:
            raise UserError(
                f"The inverse prompt knows no opposite of '{lacking[0]}'. Set `opposites`."
            )
        self.labels = list(labels)
        self.reader = OppositeReader(Vocabulary(self.codes(), members), self.opposite)

    def codes(self) -> list[str]:
        return [self.opposite[label] for label in self.labels]

    def chosen(self, named: frozenset[str]) -> frozenset[str] | None:
        return super().chosen(frozenset(self.opposite.get(code, FOREIGN) for code in named))


class MultiLabel(Prompt):
    single_choice = False

    def schema(self) -> dict[str, Any]:
        return {"type": "array", "items": super().schema(), "maxItems": len(self.labels)}

    def example(self, present: list[str]) -> Any:
        return present

    def chosen(self, named: frozenset[str]) -> frozenset[str] | None:
        """An emotion that was not offered is passed over, but does not answer on its own."""
        return (named - {FOREIGN} or None) if named else frozenset([NEUTRAL])

    def predicted(self, scores: np.ndarray) -> np.ndarray:
        return scores > 0


class Percent(Prompt):
    single_choice = False

    def __init__(self, labels: Sequence[str], members: Mapping[str, Sequence[str]]) -> None:
        super().__init__(labels, members)
        self.max_tokens = 64 + 12 * len(labels)

    def schema(self) -> dict[str, Any]:
        return object_schema(
            {label: {"type": "integer", "minimum": 0, "maximum": 100} for label in self.labels}
        )

    def example(self, present: list[str]) -> Any:
        return {label: 100 * (label == present[0]) for label in self.labels}

    def read(self, said: str) -> tuple[np.ndarray, str] | None:
        shares = read_shares(self.vocabulary, said) or {}
        scores = np.array([shares.get(label, 0.0) for label in self.labels])
        if scores.max() <= shares.get(FOREIGN, 0) or (scores == scores.max()).sum() > 1:
            return None  # No dominant emotion among those offered.
        return scores / scores.sum(), "ok"


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def prompt_of(
    emotions: Sequence[str], asking: Mapping[str, Any], opposites: Mapping[str, str]
) -> Prompt:
    """`asking` is as `LlmSpec.asking` gives it, and as the warehouse keeps it."""
    labels = list(dict.fromkeys([*emotions, *[NEUTRAL] * asking["has_neutral"]]))
    if asking["prompt"] == "inverse":
        return Inverse(labels, asking["members"], opposites)
    kinds = {
        "multi-label": MultiLabel,
        "basic": Prompt,
        "mask": Mask,
        "percent": Percent,
        "numeric": Numeric,
    }
    return kinds[asking["prompt"]](labels, asking["members"])
