"""The one interface to language models."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from .errors import UserError

_CHARACTERS_PER_TOKEN = 3.5
_CHAT_TEMPLATE_TOKENS = 20
RETRIED_FINISH_REASONS = ("too_long", "failed")
"""Finish reasons that cost nothing and may be temporary, so the next run asks again."""
UNASKED = "unasked"
"""The finish reason that a dry run gives in place of an answer."""
HARMLESS_TEXT = "Good morning."
"""A text that no server refuses, to tell a refused text from a failing server."""


@dataclass(frozen=True)
class Request:
    """One prompt for a language model, with its decoding settings."""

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
        """Estimate the prompt's length in tokens from its characters, without a tokenizer."""
        return round(len(self.prompt) / _CHARACTERS_PER_TOKEN) + _CHAT_TEMPLATE_TOKENS


@dataclass(frozen=True, kw_only=True)
class TranslationRequest(Request):
    """A request for a sequence-to-sequence model, whose prompt is the text alone."""

    source: str
    target: str
    beams: int


@dataclass(frozen=True)
class Answer:
    """A model's raw reply to one request, with the tokens and time that it took."""

    text: str
    finish_reason: str
    """stop; length, if it was cut off; too_long, if the prompt did not fit; refused; or failed."""
    prompt_tokens: int = 0
    completion_tokens: int = 0
    reasoning: str | None = None
    likelihoods: list[float] | None = None
    """One for each of the request's `choices`, if it had any."""
    key: bytes = b""
    """The hash of the model and the request, under which it is stored."""
    seconds: float = 0.0


class Outage(UserError):
    """The model could not be reached. This is not an answer, so the texts stay pending."""


IndexedAnswers = list[tuple[int | None, Answer]]
"""Answers, each with the index of its request. None marks a reply that is billed but not used."""


class Backend(Protocol):
    """Runs requests on a model, locally or through an endpoint."""

    def answers(self, requests: Iterable[Request], harmless: Request) -> Iterator[IndexedAnswers]:
        """Yield answers as they arrive, in any order.

        Args:
            requests: Consumed lazily: a request is taken only when it is about to be sent.
            harmless: A request like the others, but about a text that no server refuses.
        """
        ...


class Chat(Protocol):
    """What detectors and generators call to get a language model's answers."""

    def ask(
        self,
        requests: Sequence[Request],
        harmless: Request,
        redact: Callable[[int, Answer], Answer] | None = None,
    ) -> list[Answer]:
        """Return an answer for each request, in order.

        Args:
            requests: What to ask.
            harmless: A request like the others, but about a text that no server refuses.
            redact: Given a request's index and its answer, returns an answer that may be
                stored even where the text itself may not.
        """
        ...
