"""The one interface to language models."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from .errors import UserError

_CHARACTERS_PER_TOKEN = 3.5
PROVISIONAL = ("too_long", "failed")
"""What an endpoint says for free, and may stop saying. These are asked again by the next run."""
UNASKED = "unasked"
"""The finish reason that a dry run gives in place of an answer."""
HARMLESS_TEXT = "Good morning."


@dataclass(frozen=True)
class Request:
    prompt: str
    max_tokens: int
    temperature: float
    seed: int
    schema: dict[str, Any] | None = None
    """Asks for JSON of this shape. A server may ignore it, so every answer is checked."""
    as_function: bool = False
    """Passes the schema as a function to call."""
    choices: tuple[str, ...] = ()
    """Asks for the likelihood of each of these answers, instead of a generated one."""

    def estimated_prompt_tokens(self) -> int:
        return round(len(self.prompt) / _CHARACTERS_PER_TOKEN) + 20  # for the chat template


@dataclass(frozen=True, kw_only=True)
class TranslationRequest(Request):
    """For a sequence-to-sequence model. Its prompt is the text alone."""

    source: str
    target: str
    beams: int


@dataclass(frozen=True)
class Answer:
    text: str
    finish_reason: str
    """stop; length, if it was cut off; too_long, if the prompt did not fit; refused; or failed."""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    reasoning: str | None = None
    likelihoods: list[float] | None = None
    key: bytes = b""
    """The hash of the model and the request, under which it is stored."""
    seconds: float = 0.0


class Outage(UserError):
    """The model could not be asked. That is no answer, so the texts stay pending."""


Arrivals = list[tuple[int | None, Answer]]
"""Answers with the index of their request, or None for a reply that only has to be paid for."""


class Backend(Protocol):
    def answers(self, requests: Iterable[Request], harmless: Request) -> Iterator[Arrivals]:
        """Yields answers as they arrive. It takes a request only when it is about to send it.

        `harmless` is like the others, with a text that no server minds.
        """
        ...


class Chat(Protocol):
    def ask(
        self,
        requests: Sequence[Request],
        harmless: Request,
        without_quotes: Callable[[int, Answer], Answer] | None = None,
    ) -> list[Answer]:
        """`without_quotes` makes the answer to a request fit to be kept where its text may not be."""
        ...
