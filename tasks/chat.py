"""Asking language models through the warehouse, which keeps every answer, within a budget."""

import time
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from typing import Any
from uuid import uuid4

from ..core.chat import PROVISIONAL, Answer, Request
from ..core.errors import UserError
from ..core.hashing import digest
from ..core.progress import log, progress
from ..db.answers import store_answers, stored_answers
from ..models.llm.alarms import Alarms
from ..models.llm.model import LanguageModel
from .runs import run_id
from .sessions import BudgetReached, Counted, Usage, current_session


def _key(identity: dict[str, Any], request: Request) -> bytes:
    return bytes.fromhex(digest([identity, asdict(request)])[:32])


class StoredChat:
    """Opens the model only for a request that has no stored answer."""

    def __init__(self, model: LanguageModel) -> None:
        self.model, self.identity, self.session = model, model.identity(), current_session()
        self.alarms, self.server = Alarms(model), model.answering_server

    def ask(self, requests: Sequence[Request], harmless: Request) -> list[Answer]:
        keys = self._keys(requests)
        known = {key: a for key, a in stored_answers(keys).items() if self._is_settled(a)}
        missing = {key: r for key, r in zip(keys, requests, strict=True) if key not in known}
        if missing and self.session.budget.dry_run:
            for request in missing.values():
                self._add(self.session.usage, request, request.estimated_prompt_tokens())
            raise Counted("This needs answers that a dry run does not ask for.")
        self.alarms.see(known.values())
        if missing:
            self._check_budget_can_hold()
            with progress(f"Asking {self.model.model}", len(missing)) as advance:
                while missing and not self.alarms.problem():
                    for count in self._ask_within_budget(missing, harmless):
                        advance(count)
            known = stored_answers(keys)
        if problem := self.alarms.problem(is_last=True):
            raise UserError(problem)
        if unanswered := [a for a in known.values() if a.finish_reason in ("refused", "failed")]:
            log.warning(
                "%s gave no answer for %d texts: see llm_answers", self.model.model, len(unanswered)
            )
        return [known[key] for key in keys]

    def _keys(self, requests: Sequence[Request]) -> list[bytes]:
        keys = [_key(self.identity, request) for request in requests]
        if not self.model.is_local:
            return keys
        # Schema 0001 keyed the answers of a model in a file by that file's path, too.
        by_path = [_key(self.identity | {"model": self.model.model}, each) for each in requests]
        stored = stored_answers(by_path)
        return [old if old in stored else key for key, old in zip(keys, by_path, strict=True)]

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

    def _add(self, usage: Usage, request: Request, prompt_tokens: int) -> None:
        usage.add(self.model, prompt_tokens, 0 if request.choices else request.max_tokens)

    def _ask_within_budget(self, missing: dict[bytes, Request], harmless: Request) -> Iterator[int]:
        """Stores answers as they arrive, and takes their requests out of `missing`."""
        queue, flying = list(missing.items()), {}

        def affordable(request: Request) -> bool:
            if not (self.session.budget.tokens or self.session.budget.dollars):
                return True
            most = replace(self.session.usage)
            for each in (*flying.values(), request):
                # No tokenizer makes more tokens than there are bytes.
                self._add(most, each, len(f"{each.prompt}{each.schema}".encode()))
            return self.session.affords(most)

        def requests() -> Iterator[Request]:
            for index, (_, request) in enumerate(queue):
                if not affordable(request) or self.alarms.problem():
                    return
                flying[index] = request
                yield request

        if not affordable(queue[0][1]):
            raise BudgetReached("The budget is spent. All answers are stored: run again to go on.")
        backend, run = self.session.backend(self.model), run_id()
        last = time.perf_counter()
        for arrived in filter(None, backend.answers(requests(), harmless)):
            previous, last, rows = last, time.perf_counter(), []
            for index, answer in arrived:
                key, request = (uuid4().bytes, None) if index is None else queue[index]
                # Concurrent requests share the clock, so that their seconds add up to the time taken.
                answer = replace(answer, key=key, seconds=(last - previous) / len(arrived))
                if request:
                    answer = _with_usage(answer, request)
                    self.alarms.see([answer])
                    del missing[key], flying[index]
                if answer.finish_reason in PROVISIONAL:
                    self.session.unanswered.add(key)
                self.session.usage.add(self.model, answer.prompt_tokens, answer.completion_tokens)
                rows.append((answer, self._facts(answer, request)))
            store_answers(rows, run)
            yield sum(index is not None for index, _ in arrived)

    def _facts(self, answer: Answer, request: Request | None) -> dict[str, Any]:
        parameters = asdict(request) if request else {"prompt": ""}
        return {
            "model": self.model.model,
            "server": self.server or self.model.runner,
            "prompt": parameters.pop("prompt"),
            "parameters": parameters,
            "dollars": self.model.price(answer.prompt_tokens, answer.completion_tokens),
        }


def _with_usage(answer: Answer, request: Request) -> Answer:
    """A server that reports no usage must not slip past the budget."""
    if answer.prompt_tokens or answer.finish_reason not in ("stop", "length"):
        return answer
    written = len(answer.text + (answer.reasoning or "")) // 3
    estimate = request.estimated_prompt_tokens()
    return replace(
        answer, prompt_tokens=estimate, completion_tokens=answer.completion_tokens or written
    )
