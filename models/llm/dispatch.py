"""Many requests at once, and telling a text that a server refuses from a server that is down."""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Protocol

from anyio.from_thread import BlockingPortal

from ...core.chat import Answer, Arrivals, Request
from ...core.errors import UserError
from ...workspace.progress import log
from .wire import Failure

_LEAST_STREAK = 4


@dataclass(frozen=True)
class Outcome:
    result: Answer | Failure
    paid: list[Answer]
    """Replies on the way to it that cost tokens and held no answer."""


class Server(Protocol):
    host: str

    async def ask(self, request: Request) -> Outcome: ...

    def give_way(self, failure: Failure, request: Request) -> str | None: ...

    def explained(self, failure: Failure) -> UserError: ...


@dataclass
class Round:
    failed: dict[int, tuple[Request, Failure]] = field(default_factory=dict)
    is_proven: bool = True
    """Whether a request that was sent after the last failure got its answer."""


class Dispatcher:
    def __init__(self, server: Server, portal: BlockingPortal, concurrency: int) -> None:
        self.server, self.portal, self.concurrency = server, portal, concurrency

    def answers(self, requests: Iterable[Request], harmless: Request) -> Iterator[Arrivals]:
        waiting, streak = enumerate(requests), max(self.concurrency, _LEAST_STREAK)
        while (first := (yield from self._round(waiting, self.concurrency, streak))).failed:
            if not first.is_proven:
                yield from self._prove(harmless)
            # The fault may have been a passing one, so each gets another try under a lighter load.
            again = ((index, request) for index, (request, _) in first.failed.items())
            second = yield from self._round(again, max(1, self.concurrency // 4))
            if not second.is_proven:
                yield from self._prove(harmless)
            yield [
                (index, Answer(failure.message, "refused" if failure.is_refusal else "failed"))
                for index, (_, failure) in second.failed.items()
            ]

    def _round(
        self,
        waiting: Iterator[tuple[int, Request]],
        at_once: int,
        longest_streak: int | None = None,
    ) -> Generator[Arrivals, None, Round]:
        """Ends early after a streak of failures. What is on its way is awaited: it is paid for."""
        flying: dict[Future[Outcome], tuple[int, Request, int]] = {}
        found, streak, arrived = Round(), 0, []
        try:
            while True:
                is_stopped = longest_streak is not None and streak >= longest_streak
                for index, request in islice(waiting, 0 if is_stopped else at_once - len(flying)):
                    future = self.portal.start_task_soon(self.server.ask, request)
                    flying[future] = index, request, len(found.failed)
                if arrived:
                    yield arrived
                if not flying:
                    return found
                arrived = []
                for future in wait(flying, return_when=FIRST_COMPLETED).done:
                    (index, request, failures_before), outcome = flying.pop(future), future.result()
                    arrived += _arrivals(index, outcome)
                    if isinstance(outcome.result, Failure):
                        found.failed[index] = request, outcome.result
                        found.is_proven, streak = False, streak + 1
                    elif outcome.result.finish_reason != "too_long":
                        found.is_proven |= failures_before == len(found.failed)
                        streak = 0
        finally:
            for future in flying:
                future.cancel()

    def _prove(self, harmless: Request) -> Iterator[Arrivals]:
        """Raises unless the server answers a harmless text, if need be once a field has given way."""
        given_up = []
        while True:
            outcome = self.portal.call(self.server.ask, harmless)
            yield _arrivals(None, outcome)
            if not isinstance(outcome.result, Failure):
                break
            if not (name := self.server.give_way(outcome.result, harmless)):
                raise self.server.explained(outcome.result)
            given_up.append(name)
        if given_up:
            log.warning(
                "%s does not take %s, so that is left out.",
                self.server.host,
                ", ".join(given_up),
            )


def _arrivals(index: int | None, outcome: Outcome) -> Arrivals:
    """An answer carries the cost of the replies before it. Without one, they arrive on their own."""
    answer, alone = outcome.result, [(None, reply) for reply in outcome.paid]
    if isinstance(answer, Failure):
        return [*alone]
    if answer.finish_reason == "too_long":
        return [*alone, (index, answer)]
    total = replace(
        answer,
        prompt_tokens=sum(each.prompt_tokens for each in (answer, *outcome.paid)),
        completion_tokens=sum(each.completion_tokens for each in (answer, *outcome.paid)),
    )
    return [(index, total)]
