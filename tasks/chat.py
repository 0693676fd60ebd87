"""Asking language models through the warehouse, which keeps every answer, within a budget."""

import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import asdict, dataclass, field, replace
from uuid import UUID

from ..core.chat import Answer, Backend, Request
from ..core.errors import UserError
from ..core.hashing import digest
from ..core.llm_specs import Budget
from ..core.progress import log, progress
from ..db.answers import spending_of, store_answers, stored_answers
from ..models.llm.model import LanguageModel
from .artifacts import show_table
from .runs import run_id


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


class StoredChat:
    """Opens the model only for a request that has no stored answer."""

    def __init__(self, model: LanguageModel) -> None:
        self.model, self.identity, self.session = model, model.identity(), current_session()

    def ask(self, requests: Sequence[Request]) -> list[Answer]:
        keys = [
            bytes.fromhex(digest([self.identity, asdict(request)])[:32]) for request in requests
        ]
        known = stored_answers(keys)
        missing = {
            key: request for key, request in zip(keys, requests, strict=True) if key not in known
        }
        if not missing:
            return [known[key] for key in keys]
        if self.session.budget.dry_run:
            for request in missing.values():
                self._add(self.session.usage, request, request.estimated_prompt_tokens())
            raise Counted("This needs answers that a dry run does not ask for.")
        if self.session.budget.dollars and self.model.price(0, 0) is None and self.model.endpoint:
            raise UserError(
                f"A budget in dollars needs input_price and output_price for {self.model.model}."
            )
        with progress(f"Asking {self.model.model}", len(missing)) as advance:
            while missing:
                for count in self._ask_within_budget(missing):
                    advance(count)
        known = stored_answers(keys)
        return [known[key] for key in keys]

    def _add(self, usage: Usage, request: Request, prompt_tokens: int) -> None:
        usage.add(self.model, prompt_tokens, 0 if request.choices else request.max_tokens)

    def _ask_within_budget(self, missing: dict[bytes, Request]) -> Iterator[int]:
        """Stores answers as they arrive, and takes their requests out of `missing`."""
        queue, flying = list(missing.items()), {}

        def affordable(request: Request) -> bool:
            if not (self.session.budget.tokens or self.session.budget.dollars):
                return True
            most = replace(self.session.usage)
            for each in (*flying.values(), request):
                # No tokenizer makes more tokens than there are bytes, so the budget is a true limit.
                self._add(most, each, len(f"{each.prompt}{each.schema}".encode()))
            return self.session.affords(most)

        def requests() -> Iterator[Request]:
            for index, (_, request) in enumerate(queue):
                if not affordable(request):
                    return
                flying[index] = request
                yield request

        if not affordable(queue[0][1]):
            raise BudgetReached("The budget is spent. All answers are stored: run again to go on.")
        backend, run = self.session.backend(self.model), run_id()
        last = time.perf_counter()
        for arrived in backend.answers(requests()):
            previous, last, rows = last, time.perf_counter(), []
            for index, answer in arrived:
                key, request = queue[index][0], flying.pop(index)
                answer = _with_usage(answer, request)
                tokens = (answer.prompt_tokens, answer.completion_tokens)
                self.session.usage.add(self.model, *tokens)
                parameters = asdict(request)
                facts = {"model": self.model.model, "prompt": parameters.pop("prompt")}
                facts |= {"parameters": parameters, "dollars": self.model.price(*tokens)}
                # Concurrent requests share the clock, so that their seconds add up to the time taken.
                rows.append(
                    (replace(answer, key=key, seconds=(last - previous) / len(arrived)), facts)
                )
                del missing[key]
            store_answers(rows, run)
            yield len(rows)


def _with_usage(answer: Answer, request: Request) -> Answer:
    """A server that reports no usage must not slip past the budget."""
    if answer.prompt_tokens or answer.finish_reason in ("too_long", "refused"):
        return answer
    estimate = {
        "prompt_tokens": request.estimated_prompt_tokens(),
        "completion_tokens": len(answer.text) // 3,
    }
    return replace(answer, **estimate)
