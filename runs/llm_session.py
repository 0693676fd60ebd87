"""One run's spending on language models, and the model that it has open."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from pydantic import InstanceOf
from pydantic.json_schema import SkipJsonSchema

from ..core.chat import Backend
from ..core.errors import UserError
from ..core.hashing import digest
from ..core.requests import Budget
from ..models.llm import runners
from ..models.llm.model import LanguageModel
from ..workspace.progress import log


@dataclass(frozen=True)
class Usage:
    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    dollars: float | None = None
    """For the requests whose price is known."""
    unpriced_requests: int = 0

    @staticmethod
    def of(model: LanguageModel, prompt_tokens: int, completion_tokens: int) -> "Usage":
        price = model.price(prompt_tokens, completion_tokens)
        return Usage(1, prompt_tokens, completion_tokens, price, int(price is None))

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def __add__(self, other: "Usage") -> "Usage":
        known = [each.dollars for each in (self, other) if each.dollars is not None]
        return Usage(
            self.requests + other.requests,
            self.prompt_tokens + other.prompt_tokens,
            self.completion_tokens + other.completion_tokens,
            sum(known) if known else None,
            self.unpriced_requests + other.unpriced_requests,
        )

    def __str__(self) -> str:
        money = "" if self.dollars is None else f", ${self.dollars:,.4f}"
        if money and self.unpriced_requests:
            money += f" and {self.unpriced_requests:,} requests at an unknown price"
        tokens = f"{self.prompt_tokens:,} prompt and {self.completion_tokens:,} completion tokens"
        return f"{self.requests:,} requests, {tokens}{money}"


class LlmSession:
    def __init__(self, budget: Budget) -> None:
        self.budget, self.usage = budget, Usage()
        """What was spent or, in a dry run, the most that is still to do."""
        self.unanswered: set[bytes] = set()
        """The keys of the provisional answers that it got, which it does not ask for again."""
        self._open: tuple[str, Backend] | None = None
        self._stack = ExitStack()

    def backend(self, model: LanguageModel) -> Backend:
        fields = model.model_dump(mode="json", include=set(LanguageModel.model_fields))
        fields["precision"] = model.own_precision
        serving = digest([fields, model.endpoint and sorted(model.optional_fields())])
        if not self._open or self._open[0] != serving:
            self.release()
            key = model.api_key_secret and prefect_secret(model.api_key_secret)
            self._open = serving, self._stack.enter_context(runners.opened(model, key))
        return self._open[1]

    def release(self) -> None:
        self._open = None
        self._stack.close()

    def left(self) -> Budget:
        """The budget for work that another process takes over."""
        dollars, tokens = self.budget.dollars, self.budget.tokens
        return Budget(
            dollars=dollars and max(dollars - (self.usage.dollars or 0), 1e-9),
            tokens=tokens and max(tokens - self.usage.tokens, 1),
        )

    def affords(self, more: Usage) -> bool:
        total, limits = self.usage + more, self.budget
        tokens, dollars = total.tokens, total.dollars or 0
        return tokens <= (limits.tokens or tokens) and dollars <= (limits.dollars or dollars)


SharedSession = SkipJsonSchema[InstanceOf[LlmSession] | None]
"""The type of a flow's parameter that only other code can give, and that no form shows."""


@contextmanager
def llm_session(budget: Budget | None = None) -> Iterator[LlmSession]:
    session = LlmSession(budget or Budget())
    try:
        yield session
    finally:
        session.release()
        if session.budget.dry_run:
            log.info("Dry run. Prompt tokens are estimates; completion tokens are upper limits.")
        elif session.usage.requests:
            log.info("LLM usage: %s", session.usage)


def prefect_secret(name: str) -> str:
    from prefect.blocks.system import Secret

    try:
        return str(Secret.load(name, _sync=True).get())  # pyright: ignore
    except ValueError:
        raise UserError(f"There is no Prefect Secret named '{name}'.") from None
