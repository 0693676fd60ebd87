"""The six ways of asking for emotions: what each answer looks like, and how it is read."""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ...core.detections import top_label
from ...core.errors import UserError
from ...core.labels import NEUTRAL, PLUTCHIK, fold
from ...core.llm_specs import PromptName
from .answers import json_in
from .mentions import Mentions

_PAPER_B_OPPOSITES = {"joy": "sadness", "love": "anger", "fear": "surprise", "positive": "negative"}
_PLUTCHIK_OPPOSITES = {
    "joy": "sadness",
    "trust": "disgust",
    "fear": "anger",
    "surprise": "anticipation",
}


class Prompt:
    """`basic`: one label from the list."""

    max_tokens = 64
    single_choice = True

    def __init__(self, labels: Sequence[str], members: Mapping[str, Sequence[str]]) -> None:
        self.labels = list(labels)
        self.mentions = Mentions(labels, members)

    def codes(self) -> list[str]:
        """The answer that stands for each label."""
        return self.labels

    def schema(self) -> dict[str, Any]:
        return {"type": "string", "enum": self.codes()}

    def example(self, present: list[str]) -> Any:
        return self.codes()[self.labels.index(present[0])]

    def read(self, text: str) -> np.ndarray | None:
        """A score for each label, or None if the answer cannot be read."""
        # A chatty model says its answer first, or after "Answer:", and then names other labels.
        parts = [
            text,
            *re.findall(r"(?:answer|resposta)\W*:(.+)", text, re.I)[-1:],
            text.partition("\n")[0],
        ]
        for part in parts:
            if len(found := self.named(part)) == 1:
                return np.array([label in found for label in self.labels], float)
        return None

    def named(self, text: str) -> set[str]:
        return self.mentions.find(text, False)[0] or self.mentions.find(text, True)[0]

    def predicted(self, scores: np.ndarray) -> np.ndarray:
        return top_label(scores[None])[0]


class Numeric(Prompt):
    def codes(self) -> list[str]:
        return [str(number) for number in range(1, len(self.labels) + 1)]

    def named(self, text: str) -> set[str]:
        numbers = set(re.findall(r"(?<![\w.-])\d+(?![.,]\d|\w)", text))
        by_code = dict(zip(self.codes(), self.labels, strict=True))
        return {by_code[number] for number in numbers} if numbers <= by_code.keys() else set()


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
        self.mentions = Mentions(self.codes(), members)

    def codes(self) -> list[str]:
        return [self.opposite[label] for label in self.labels]

    def named(self, text: str) -> set[str]:
        # In "the opposite of joy is sadness", only the second is the answer.
        text = re.sub(
            r"(?:opposite|inverse|oposto|oposta) (?:\w+ )?(?:of|to|de|da|do) \W*\w+",
            "",
            text,
            flags=re.I,
        )
        return {self.opposite[code] for code in super().named(text)}


class MultiLabel(Prompt):
    single_choice = False

    def __init__(self, labels: Sequence[str], members: Mapping[str, Sequence[str]]) -> None:
        self.labels = list(labels)
        self.mentions = Mentions([*labels, NEUTRAL], members)

    def schema(self) -> dict[str, Any]:
        return {"type": "array", "items": super().schema(), "maxItems": len(self.labels)}

    def example(self, present: list[str]) -> Any:
        return present

    def read(self, text: str) -> np.ndarray | None:
        affirmed, denied = self.mentions.find(text, True)
        says_none = re.search(r"\[ *\]|\b(no|sem) (emotions?|emocao|emocoes)\b", fold(text))
        if not (affirmed or denied or says_none):
            return None
        return np.array([label in affirmed for label in self.labels], float)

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

    def read(self, text: str) -> np.ndarray | None:
        if isinstance(data := json_in(text), dict | list):
            text = json.dumps(data, ensure_ascii=False, default=str, skipkeys=True)
        parts = re.split(r"(-?\d{1,9}(?:[.,]\d{1,9})?)", re.sub(r"(?m)^\s*\d+[.)] ", "", text))
        names, numbers = [self.named(part) for part in parts[::2]], parts[1::2]
        # Either each name stands before its number, as in "joy: 70", or after it, as in "70% joy".
        after = not names[0] and bool(names[-1])
        scores = np.zeros(len(self.labels))
        for named, number in zip(names[after:], numbers, strict=False):
            if len(named) == 1:
                place = self.labels.index(named.pop())
                scores[place] = max(scores[place], float(number.replace(",", ".")))
        if scores.max() <= 0 or (scores == scores.max()).sum() > 1:
            return None  # No dominant emotion.
        return scores / scores.sum()


def object_schema(properties: dict[str, Any]) -> dict[str, Any]:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def prompt_named(
    name: PromptName,
    labels: Sequence[str],
    members: Mapping[str, Sequence[str]],
    opposites: Mapping[str, str],
) -> Prompt:
    if name == "inverse":
        return Inverse(labels, members, opposites)
    kinds = {
        "multi-label": MultiLabel,
        "basic": Prompt,
        "mask": Mask,
        "percent": Percent,
        "numeric": Numeric,
    }
    return kinds[name](labels, members)
