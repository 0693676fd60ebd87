"""One run's spending on language models, and the model that it has open."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field
from uuid import UUID

from ..core.chat import Backend
from ..core.errors import UserError
from ..core.hashing import digest
from ..core.llm_specs import Budget
from ..core.progress import log
from ..db.answers import spending_of
from ..models.llm.model import LanguageModel
from .artifacts import show_table


class BudgetReached(UserError):
    pass


class Counted(UserError):
    """Ends a piece of work in a dry run, once its requests are counted."""


@dataclass
class Usage:
    requests: int = 0
    prompt_tokens: int = 0
    completion_tokens: int = 0
    dollars: float | None = None
    """For the requests whose price is known."""
    unpriced_requests: int = 0

    def add(self, model: LanguageModel, prompt_tokens: int, completion_tokens: int) -> None:
        self.requests += 1
        self.prompt_tokens += prompt_tokens
        self.completion_tokens += completion_tokens
        if (price := model.price(prompt_tokens, completion_tokens)) is not None:
            self.dollars = (self.dollars or 0) + price
        else:
            self.unpriced_requests += 1

    def __str__(self) -> str:
        money = "" if self.dollars is None else f", ${self.dollars:,.4f}"
        if money and self.unpriced_requests:
            money += f" and {self.unpriced_requests:,} requests at an unknown price"
        tokens = f"{self.prompt_tokens:,} prompt and {self.completion_tokens:,} completion tokens"
        return f"{self.requests:,} requests, {tokens}{money}"


@dataclass
class Session:
    """One run's spending, and the one model that it has open."""

    budget: Budget
    usage: Usage = field(default_factory=Usage)
    """What was spent or, in a dry run, the most that is still to do."""
    handed_over: bool = False
    """Whether the gpu pool has already run the flow that this session belongs to."""
    unanswered: set[bytes] = field(default_factory=set)
    """The keys of the provisional answers that it got, which it does not ask for again."""
    open_model: str | None = None
    _backend: Backend | None = None
    _stack: ExitStack = field(default_factory=ExitStack)

    def backend(self, model: LanguageModel) -> Backend:
        serving = digest(model.model_dump(include=set(LanguageModel.model_fields)))
        if self._backend is None or self.open_model != serving:
            self.release()
            self._backend = self._stack.enter_context(model.open(_secret(model)))
            self.open_model = serving
        return self._backend

    def release(self) -> None:
        self._backend = self.open_model = None
        self._stack.close()

    def left(self) -> Budget:
        """The budget for work that another process takes over."""
        dollars, tokens, used = self.budget.dollars, self.budget.tokens, self.usage
        return Budget(
            dollars=dollars and max(dollars - (used.dollars or 0), 1e-9),
            tokens=tokens and max(tokens - used.prompt_tokens - used.completion_tokens, 1),
        )

    def count_in(self, run_id: UUID) -> None:
        """Adds what another process spent on this run's behalf."""
        requests, prompt_tokens, completion_tokens, dollars, unpriced = spending_of(run_id)
        self.usage.unpriced_requests += unpriced
        self.usage.requests += requests
        self.usage.prompt_tokens += prompt_tokens
        self.usage.completion_tokens += completion_tokens
        if dollars is not None:
            self.usage.dollars = (self.usage.dollars or 0) + dollars

    def affords(self, usage: Usage) -> bool:
        tokens = usage.prompt_tokens + usage.completion_tokens
        dollars, limits = usage.dollars or 0, self.budget
        return tokens <= (limits.tokens or tokens) and dollars <= (limits.dollars or dollars)


_session: ContextVar[Session | None] = ContextVar("llm_session", default=None)


@contextmanager
def llm_session(budget: Budget | None = None) -> Iterator[Session]:
    """A flow inside a study joins the study's session, and so shares its model and its budget."""
    if session := _session.get():
        yield session
        return
    session = Session(budget or Budget())
    token = _session.set(session)
    try:
        yield session
    finally:
        _session.reset(token)
        session.release()
        if session.budget.dry_run:
            log.info("Dry run. Prompt tokens are estimates; completion tokens are upper limits.")
            show_table("Still to do", [asdict(session.usage)])
        elif session.usage.requests:
            log.info("LLM usage: %s", session.usage)


def current_session() -> Session:
    session = _session.get()
    assert session, "a flow that may use a model opens llm_session()"
    return session


def _secret(model: LanguageModel) -> str | None:
    if not model.api_key_secret:
        return None
    from prefect.blocks.system import Secret

    try:
        return str(Secret.load(model.api_key_secret, _sync=True).get())  # pyright: ignore
    except ValueError:
        raise UserError(f"There is no Prefect Secret named '{model.api_key_secret}'.") from None
