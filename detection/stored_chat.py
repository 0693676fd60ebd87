"""Asking language models through the warehouse, which keeps every answer, within a budget."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain
from typing import Any
from uuid import uuid4

from ..core.chat import PROVISIONAL, UNASKED, Answer, Outage, Request
from ..core.errors import UserError
from ..core.hashing import digest
from ..models.llm.alarms import Alarms
from ..models.llm.detector import LlmSpec
from ..models.llm.model import LanguageModel
from ..runs.llm_session import Usage
from ..runs.run import Run
from ..workspace.progress import log, progress
from .queries.answers import store_answers, stored_answers

_READINGS = (LlmSpec.implementation, 2)
"""The ways of reading under which a private chat's answers may be stored, the current one first."""


class BudgetReached(UserError):
    pass


def _key(identity: dict[str, Any], request: Request) -> bytes:
    return bytes.fromhex(digest([identity, asdict(request)])[:32])


@dataclass(frozen=True)
class _Question:
    request: Request
    to_keep: Callable[[Answer], Answer] | None
    """What may be stored of its answer, if its prompt may not be."""


class StoredChat:
    """Opens the model only for a request that has no stored answer."""

    def __init__(self, model: LanguageModel, run: Run, is_private: bool = False) -> None:
        """A private chat stores no prompt, and of each answer only its reading."""
        self.model, self.identity, self.server = model, model.identity(), model.answering_server
        self.run, self.session, self.is_private = run, run.session, is_private
        self.alarms = Alarms(model)

    def ask(
        self,
        requests: Sequence[Request],
        harmless: Request,
        without_quotes: Callable[[int, Answer], Answer] | None = None,
    ) -> list[Answer]:
        keys, known = self._stored(requests)
        hides = without_quotes if self.is_private else None
        missing = {
            key: _Question(request, hides and partial(hides, index))
            for index, (key, request) in enumerate(zip(keys, requests, strict=True))
            if key not in known
        }
        if self.run.is_dry:
            for each in (question.request for question in missing.values()):
                self.session.usage += self._at_most(each, each.estimated_prompt_tokens())
            return [known.get(key, Answer("", UNASKED)) for key in keys]
        self.alarms.see(known.values())
        if missing:
            self._check_budget_can_hold()
            try:
                with progress(f"Asking {self.model.model}", len(missing)) as advance:
                    while missing and not self.alarms.problem():
                        for count in self._ask_within_budget(missing, harmless):
                            advance(count)
            except Outage:
                self.session.release()  # A server of ours that has died starts anew for the next step.
                raise
            known = stored_answers(keys)
        if problem := self.alarms.problem(is_last=True):
            raise UserError(problem)
        if count := sum(answer.finish_reason in ("refused", "failed") for answer in known.values()):
            log.warning("%s refused or failed on %d of the texts", self.model.model, count)
        return [known[key] for key in keys]

    def _stored(self, requests: Sequence[Request]) -> tuple[list[bytes], dict[bytes, Answer]]:
        """Each request's key, and the answers that stand."""
        identities = [self.identity]
        if self.is_private:
            identities[:0] = [self.identity | {"only_reading": n} for n in _READINGS]
        if (
            self.model.is_local
        ):  # Schema 0001 keyed the answers of a model in a file by its path too.
            identities.append(self.identity | {"model": self.model.model})
        choices = [[_key(identity, request) for identity in identities] for request in requests]
        stored = stored_answers([key for keys in choices for key in keys])
        settled = {key for key, answer in stored.items() if self._is_settled(answer)}
        if self.is_private:  # An earlier reading stands only where it found an answer.
            earlier = {key for _, key, *_ in choices if key in stored}
            settled -= {key for key in earlier if stored[key].text == "unreadable"}
        keys = [next((key for key in each if key in settled), each[0]) for each in choices]
        return keys, {key: stored[key] for key in keys if key in settled}

    def _is_settled(self, answer: Answer) -> bool:
        is_provisional = self.server and answer.finish_reason in PROVISIONAL
        return not is_provisional or answer.key in self.session.unanswered

    def _check_budget_can_hold(self) -> None:
        budget, name = self.session.budget, self.model.model
        if budget.dollars and self.model.price(0, 0) is None and self.model.endpoint:
            raise UserError(f"A budget in dollars needs input_price and output_price for {name}.")
        if (budget.dollars or budget.tokens) and not self.model.limits_answers:
            raise UserError(
                f"A budget needs max_tokens in {name}'s requests: do not add or drop it."
            )

    def _at_most(self, request: Request, prompt_tokens: int) -> Usage:
        return Usage.of(self.model, prompt_tokens, 0 if request.choices else request.max_tokens)

    def _ask_within_budget(
        self, missing: dict[bytes, _Question], harmless: Request
    ) -> Iterator[int]:
        """Stores answers as they arrive, and takes their questions out of `missing`."""
        queue, flying = list(missing.items()), {}
        is_limited = self.session.budget.tokens or self.session.budget.dollars

        def requests() -> Iterator[Request]:
            for index, (_, question) in enumerate(queue):
                # No tokenizer makes more tokens than there are bytes.
                request = question.request
                most = self._at_most(request, len(f"{request.prompt}{request.schema}".encode()))
                if self.alarms.problem() or (
                    is_limited and not self.session.affords(sum(flying.values(), most))
                ):
                    return
                flying[index] = most
                yield request

        waiting = requests()
        if not (first := next(waiting, None)):
            raise BudgetReached(
                "The budget is spent, or less is left than one more request may cost.\n"
                "All answers are stored: run again to go on, with a larger budget if none was asked."
            )
        backend, last = self.session.backend(self.model), time.perf_counter()
        for arrived in filter(None, backend.answers(chain([first], waiting), harmless)):
            previous, last, rows = last, time.perf_counter(), []
            for index, answer in arrived:
                key, question = (uuid4().bytes, None) if index is None else queue[index]
                if question:
                    answer = _with_usage(answer, question.request)
                    self.alarms.see([answer])
                    del missing[key], flying[index]
                if answer.finish_reason in PROVISIONAL:
                    self.session.unanswered.add(key)
                self.session.usage += Usage.of(
                    self.model, answer.prompt_tokens, answer.completion_tokens
                )
                # Concurrent requests share the clock, so that their seconds add up to the time taken.
                answer = replace(answer, key=key, seconds=(last - previous) / len(arrived))
                rows.append(self._row(answer, question))
            store_answers(rows, self.run.id)
            yield sum(index is not None for index, _ in arrived)

    def _row(self, answer: Answer, question: _Question | None) -> tuple[Answer, dict[str, Any]]:
        """Of a reply to no question, only the cost matters."""
        parameters = asdict(question.request) if question else {}
        prompt = parameters.pop("prompt", "")
        if not question:
            answer = replace(answer, text="", reasoning=None)
        elif question.to_keep:
            answer, prompt = question.to_keep(answer), ""
        return answer, {
            "model": self.model.model,
            "server": self.server or self.model.runner,
            "prompt": prompt,
            "parameters": parameters,
            "dollars": self.model.price(answer.prompt_tokens, answer.completion_tokens),
        }


def _with_usage(answer: Answer, request: Request) -> Answer:
    """A server that reports no usage must not slip past the budget."""
    if answer.prompt_tokens or answer.finish_reason not in ("stop", "length"):
        return answer
    written = answer.completion_tokens or len(answer.text + (answer.reasoning or "")) // 3
    return replace(
        answer, prompt_tokens=request.estimated_prompt_tokens(), completion_tokens=written
    )
