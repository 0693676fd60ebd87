"""One run's spending on language models, and the model that it has open."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from pydantic import InstanceOf
from pydantic.json_schema import SkipJsonSchema

from ..core.chat import Backend
from ..core.hashing import digest
from ..core.requests import Budget
from ..models.llm import runners
from ..models.llm.model import LanguageModel
from ..workspace.progress import log
from .secrets import read_prefect_secret


@dataclass(frozen=True)
class Usage:
    """A total of LLM requests, with their tokens and their cost."""

    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    dollars: float | None = None
    """The cost of the requests whose price is known, or None if there are none."""
    unpriced_requests: int = 0

    @staticmethod
    def of(model: LanguageModel, prompt_tokens: int, completion_tokens: int) -> "Usage":
        """Return the usage of one request to a model."""
        price = model.price(prompt_tokens, completion_tokens)
        return Usage(
            requests=1,
            prompt_tokens=prompt_tokens,
            completion_tokens=completion_tokens,
            dollars=price,
            unpriced_requests=int(price is None),
        )

    @property
    def tokens(self) -> int:
        """The number of prompt and completion tokens."""
        return self.prompt_tokens + self.completion_tokens

    def __add__(self, other: "Usage") -> "Usage":
        known_costs = [usage.dollars for usage in (self, other) if usage.dollars is not None]
        return Usage(
            self.requests + other.requests,
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            sum(known_costs) if known_costs else None,
            self.unpriced_requests + other.unpriced_requests,
        )

    def __str__(self) -> str:
        cost = "" if self.dollars is None else f", ${self.dollars:,.4f}"
        if cost and self.unpriced_requests:
            cost += f" and {self.unpriced_requests:,} requests at an unknown price"
        tokens = f"{self.prompt_tokens:,} prompt and {self.completion_tokens:,} completion tokens"
        return f"{self.requests:,} requests, {tokens}{cost}"


class LlmSession:
    """A run's LLM budget, its usage so far, and its open backend. Nested flows share one.

    Attributes:
        budget: The limits on tokens and dollars, and whether this is a dry run.
        usage: What has been spent or, in a dry run, an upper bound on what is still to do.
        unanswered: The keys of the provisional answers that this session has received. It does not
            send those requests again.
    """

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.usage = Usage()
        self.provisional_keys: set[bytes] = set()
        self._backend: Backend | None = None
        self._backend_key: str | None = None
        self._stack = ExitStack()

    def backend(self, model: LanguageModel) -> Backend:
        """Return an open backend for a model. Only one is open at a time, to spare GPU memory."""
        key = _backend_key(model)
        if self._backend is None or self._backend_key != key:
            self.release()
            api_key = model.api_key_secret and read_prefect_secret(model.api_key_secret)
            self._backend = self._stack.enter_context(runners.open_backend(model, api_key))
            self._backend_key = key
        return self._backend

    def release(self) -> None:
        """Close the open backend, if there is one."""
        self._backend = None
        self._stack.close()

    def remaining_budget(self) -> Budget:
        """Return the remaining budget, for work that another process takes over."""
        dollars = self.budget.dollars
        tokens = self.budget.tokens
        # A limit must be positive, so an exhausted one becomes tiny.
        if dollars:
            dollars = max(dollars - (self.usage.dollars or 0), 1e-9)
        if tokens:
            tokens = max(tokens - self.usage.tokens, 1)
        return Budget(dollars=dollars, tokens=tokens)

    def can_afford(self, more: Usage) -> bool:
        """Return whether this much more usage would stay within the budget."""
        total = self.usage + more
        if self.budget.tokens and total.tokens > self.budget.tokens:
            return False
        return not self.budget.dollars or (total.dollars or 0) <= self.budget.dollars


SharedSession = SkipJsonSchema[InstanceOf[LlmSession] | None]
"""The type of a flow's `session` parameter, which only other code can give and no form shows."""


@contextmanager
def llm_session(budget: Budget | None = None) -> Iterator[LlmSession]:
    """Yield a new session. At the end, close its backend and log its usage."""
    session = LlmSession(budget or Budget())
    try:
        yield session
    finally:
        session.release()
        if session.budget.dry_run:
            log.info("Dry run. Prompt tokens are estimates; completion tokens are upper limits.")
        elif session.usage.requests:
            log.info("LLM usage: %s", session.usage)


def _backend_key(model: LanguageModel) -> str:
    """Hash what decides how a model is served, so that detectors which differ in prompt share it."""
    fields = model.model_dump(mode="json", include=set(LanguageModel.model_fields))
    fields["precision"] = model.local_precision
    return digest([fields, model.endpoint and sorted(model.optional_fields())])
