"""Asking a language model without a warehouse."""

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
    """A `Chat` that stores no answer and has no budget. Its model stays open while it lives."""

    def __init__(self, model: LanguageModel) -> None:
        if model.api_key_secret:
            raise UserError("api_key_secret needs Prefect. Give the key through api_key_env.")
        model.weights()  # Raises a clear error if the weights are missing.
        self.model = model
        stack = ExitStack()
        self.backend = stack.enter_context(runners.open_backend(model))
        weakref.finalize(self, stack.close)

    def ask(
        self,
        requests: Sequence[Request],
        harmless: Request,
        redact: Callable[[int, Answer], Answer] | None = None,
    ) -> list[Answer]:
        """Return the answer to each request. Nothing is stored, so nothing is redacted."""
        alarms = Alarms(self.model)
        answers: dict[int, Answer] = {}
        while len(answers) < len(requests) and not alarms.problem():
            missing = [index for index in range(len(requests)) if index not in answers]
            unanswered = (requests[index] for index in missing)
            until_alarm = takewhile(lambda _: not alarms.problem(), unanswered)
            for arrivals in self.backend.answers(until_alarm, harmless):
                new = {missing[index]: answer for index, answer in arrivals if index is not None}
                alarms.see(new.values())
                answers |= new
        problem = alarms.problem(is_last=True)
        if problem:
            raise UserError(problem)
        return [answers[index] for index in range(len(requests))]
