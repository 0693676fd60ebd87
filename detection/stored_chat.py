"""Asking language models through the warehouse, which keeps every answer, within a budget."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain
from typing import Any
from uuid import uuid4

from ..core.chat import RETRIED_FINISH_REASONS, UNASKED, Answer, Outage, Request
from ..core.errors import UserError
from ..core.hashing import digest
from ..models.llm.alarms import Alarms
from ..models.llm.detector import LlmSpec
from ..models.llm.model import LanguageModel
from ..runs.llm_session import Usage
from ..runs.run import Run
from ..workspace.progress import log, progress
from .queries.answers import store_answers, stored_answers

_PARSER_VERSIONS = (LlmSpec.implementation, 2)
"""The parser versions under which a private chat's answers may be stored, the current one first.

No migration can give the earlier answers new keys: a key hashes the prompt, which was not stored.
"""


class BudgetReached(UserError):
    """What is left of the run's budget may not pay for one more request."""


def _answer_key(identity: dict[str, Any], request: Request) -> bytes:
    """Return the key under which a model's answer to a request is stored."""
    return bytes.fromhex(digest([identity, asdict(request)])[:32])


@dataclass(frozen=True)
class _Question:
    """A request that has no stored answer."""

    request: Request
    redact: Callable[[Answer], Answer] | None
    """For a private text: reduces the answer to what may be stored. The prompt is not stored."""


class StoredChat:
    """A chat that answers from the warehouse, and opens its model only for new requests.

    A private chat stores no prompt, and of each answer only what the parser made of it.
    """

    def __init__(self, model: LanguageModel, run: Run, is_private: bool = False) -> None:
        self.model = model
        self.identity = model.identity()
        self.server = model.answering_server
        self.run = run
        self.session = run.session
        self.is_private = is_private
        self.alarms = Alarms(model)

    def ask(
        self,
        requests: Sequence[Request],
        harmless: Request,
        redact: Callable[[int, Answer], Answer] | None = None,
    ) -> list[Answer]:
        """Return an answer for each request, asking the model for those that are not stored.

        A dry run asks nothing, and adds the most that the requests could cost to the run's usage.
        `Chat.ask` describes the arguments.
        """
        keys, answers = self._look_up(requests)
        missing: dict[bytes, _Question] = {}
        for index, (key, request) in enumerate(zip(keys, requests, strict=True)):
            if key not in answers:
                redact_this = partial(redact, index) if self.is_private and redact else None
                missing[key] = _Question(request, redact_this)
        if self.run.is_dry_run:
            for question in missing.values():
                prompt_tokens = question.request.estimated_prompt_tokens()
                self.session.usage += self._max_usage(question.request, prompt_tokens)
            return [answers.get(key, Answer("", UNASKED)) for key in keys]

        self.alarms.see(answers.values())
        if missing:
            self._ask_all(missing, harmless)
            answers = stored_answers(keys)
        problem = self.alarms.problem(is_last=True)
        if problem:
            raise UserError(problem)
        failures = sum(answer.finish_reason in ("refused", "failed") for answer in answers.values())
        if failures:
            log.warning("%s refused or failed on %d of the texts", self.model.model, failures)
        return [answers[key] for key in keys]

    def _look_up(self, requests: Sequence[Request]) -> tuple[list[bytes], dict[bytes, Answer]]:
        """Return each request's key, and the stored answers that need not be asked for again.

        A request's key is the first under which it has such an answer, or else the one under which
        a new answer is to be stored.
        """
        identities = self._identities()
        candidates = [
            [_answer_key(identity, request) for identity in identities] for request in requests
        ]
        stored = stored_answers([key for keys in candidates for key in keys])
        final = {key for key, answer in stored.items() if self._is_final(answer)}
        if self.is_private:
            # The raw answer was not kept, so where the earlier parser failed, it is asked again.
            earlier = {keys[1] for keys in candidates if keys[1] in stored}
            final -= {key for key in earlier if stored[key].text == "unreadable"}
        chosen = [next((key for key in keys if key in final), keys[0]) for keys in candidates]
        return chosen, {key: stored[key] for key in chosen if key in final}

    def _identities(self) -> list[dict[str, Any]]:
        """Return the identities under which this model's answers may be stored, the current first."""
        if not self.is_private:
            return [self.identity]
        redacted = [self.identity | {"only_reading": version} for version in _PARSER_VERSIONS]
        return [*redacted, self.identity]

    def _is_final(self, answer: Answer) -> bool:
        """Return whether an answer stands. A provisional one is asked for once in each session."""
        is_provisional = self.server and answer.finish_reason in RETRIED_FINISH_REASONS
        return not is_provisional or answer.key in self.session.provisional_keys

    def _check_budget_is_enforceable(self) -> None:
        budget = self.session.budget
        name = self.model.model
        if budget.dollars and self.model.price(0, 0) is None and self.model.endpoint:
            raise UserError(f"A budget in dollars needs input_price and output_price for {name}.")
        if (budget.dollars or budget.tokens) and not self.model.limits_answers:
            raise UserError(
                f"A budget needs max_tokens in {name}'s requests: do not add or drop it."
            )

    def _max_usage(self, request: Request, prompt_tokens: int) -> Usage:
        """Return a request's usage if its answer is as long as it may be."""
        return Usage.of(self.model, prompt_tokens, 0 if request.choices else request.max_tokens)

    def _ask_all(self, missing: dict[bytes, _Question], harmless: Request) -> None:
        """Ask until every question is answered, an alarm goes off, or the budget is spent."""
        self._check_budget_is_enforceable()
        try:
            with progress(f"Asking {self.model.model}", len(missing)) as advance:
                while missing and not self.alarms.problem():
                    for count in self._ask_within_budget(missing, harmless):
                        advance(count)
        except Outage:
            self.session.release()  # A server of ours that has died starts anew for the next step.
            raise

    def _ask_within_budget(
        self, missing: dict[bytes, _Question], harmless: Request
    ) -> Iterator[int]:
        """Send the questions that the budget surely covers, and yield the counts of new answers.

        Answers are stored as they arrive, and their questions are removed from `missing`.
        """
        queue = list(missing.items())
        in_flight: dict[int, Usage] = {}
        requests = self._affordable_requests([question for _, question in queue], in_flight)
        first = next(requests, None)
        if not first:
            raise BudgetReached(
                "The budget is spent, or less is left than one more request may cost.\n"
                "All answers are stored: run again to go on, with a larger budget if none was asked."
            )
        backend = self.session.backend(self.model)
        last_arrival = time.perf_counter()
        for arrivals in filter(None, backend.answers(chain([first], requests), harmless)):
            now = time.perf_counter()
            # Concurrent requests share the clock, so that their seconds add up to the time taken.
            seconds = (now - last_arrival) / len(arrivals)
            last_arrival = now
            rows = []
            for index, answer in arrivals:
                if index is None:  # It answers none of the questions, but has to be paid for.
                    key = uuid4().bytes
                    question = None
                else:
                    key, question = queue[index]
                    answer = _with_estimated_usage(answer, question.request)
                    self.alarms.see([answer])
                    del missing[key], in_flight[index]
                if answer.finish_reason in RETRIED_FINISH_REASONS:
                    self.session.provisional_keys.add(key)
                self.session.usage += Usage.of(
                    self.model, answer.prompt_tokens, answer.completion_tokens
                )
                rows.append(self._row_to_store(replace(answer, key=key, seconds=seconds), question))
            store_answers(rows, self.run.id)
            yield sum(index is not None for index, _ in arrivals)

    def _affordable_requests(
        self, questions: list[_Question], in_flight: dict[int, Usage]
    ) -> Iterator[Request]:
        """Yield requests while the budget covers the most that all those in flight could cost.

        That most is put into `in_flight`, by the question's index. The caller removes it again when
        the answer arrives.
        """
        has_budget = self.session.budget.tokens or self.session.budget.dollars
        for index, question in enumerate(questions):
            request = question.request
            # No tokenizer makes more tokens than there are bytes.
            max_usage = self._max_usage(request, len(f"{request.prompt}{request.schema}".encode()))
            if self.alarms.problem():
                return
            if has_budget and not self.session.can_afford(sum(in_flight.values(), max_usage)):
                return
            in_flight[index] = max_usage
            yield request

    def _row_to_store(
        self, answer: Answer, question: _Question | None
    ) -> tuple[Answer, dict[str, Any]]:
        """Return an answer and its facts for storing. Without a question, only the cost is kept."""
        parameters = asdict(question.request) if question else {}
        prompt = parameters.pop("prompt", "")
        if not question:
            answer = replace(answer, text="", reasoning=None)
        elif question.redact:
            answer = question.redact(answer)
            prompt = ""
        return answer, {
            "model": self.model.model,
            "server": self.server or self.model.runner,
            "prompt": prompt,
            "parameters": parameters,
            "dollars": self.model.price(answer.prompt_tokens, answer.completion_tokens),
        }


def _with_estimated_usage(answer: Answer, request: Request) -> Answer:
    """Estimate the tokens of an answer whose server reports none, so that the budget counts it."""
    if answer.prompt_tokens or answer.finish_reason not in ("stop", "length"):
        return answer
    completion_tokens = answer.completion_tokens or len(answer.text + (answer.reasoning or "")) // 3
    return replace(
        answer, prompt_tokens=request.estimated_prompt_tokens(), completion_tokens=completion_tokens
    )
