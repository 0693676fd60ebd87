"""Asking a language model without a warehouse: no answer is kept, and no budget holds."""

import weakref
from collections.abc import Callable, Sequence
from contextlib import ExitStack
from itertools import takewhile

from ...core.chat import Answer, Request
from ...core.errors import UserError
from . import runners
from .alarms import Alarms
from .model import LanguageModel


class DirectChat:
    def __init__(self, model: LanguageModel) -> None:
        if model.api_key_secret:
            raise UserError("api_key_secret needs Prefect. Give the key through api_key_env.")
        model.weights()  # Says what is lacking.
        self.model, stack = model, ExitStack()
        self.backend = stack.enter_context(runners.opened(model))
        weakref.finalize(self, stack.close)

    def ask(
        self,
        requests: Sequence[Request],
        harmless: Request,
        without_quotes: Callable[[int, Answer], Answer] | None = None,
    ) -> list[Answer]:
        alarms, answers = Alarms(self.model), {}
        while len(answers) < len(requests) and not alarms.problem():
            missing = [at for at in range(len(requests)) if at not in answers]
            waiting = takewhile(lambda _: not alarms.problem(), (requests[at] for at in missing))
            for arrived in self.backend.answers(waiting, harmless):
                new = {missing[index]: answer for index, answer in arrived if index is not None}
                alarms.see(new.values())
                answers |= new
        if problem := alarms.problem(is_last=True):
            raise UserError(problem)
        return [answers[at] for at in range(len(requests))]
