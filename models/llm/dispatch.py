"""Sending many requests concurrently, and telling a refused text from a server that is down.

After failures, a probe with a harmless text shows whose fault they are. If the probe fails too, the
run stops. Otherwise each failed request is tried once more, and then recorded as refused or failed.
"""

from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Protocol

from anyio.from_thread import BlockingPortal

from ...core.chat import Answer, IndexedAnswers, Request
from ...core.errors import UserError
from ...workspace.progress import log
from .wire import Failure

_MIN_FAILURE_STREAK = 4
"""A round is not cut short by fewer consecutive failures than this."""


@dataclass(frozen=True)
class Outcome:
    """The end result of one request, after any retries."""

    result: Answer | Failure
    billed_failures: list[Answer]
    """Replies on the way to it that cost tokens and held no answer."""


class Server(Protocol):
    """What the dispatcher needs of an endpoint."""

    host: str

    async def ask(self, request: Request) -> Outcome:
        """Send a request, with retries."""
        ...

    def drop_refused_field(self, failure: Failure, request: Request) -> str | None:
        """Stop sending an optional field that may have caused the failure, and return its name."""
        ...

    def error_for(self, failure: Failure) -> UserError:
        """Return the error to raise for a failure that every text would meet."""
        ...


@dataclass
class Round:
    """The failures of one pass over requests, by the index of the request."""

    failed: dict[int, tuple[Request, Failure]] = field(default_factory=dict)
    is_server_working: bool = True
    """Whether a request that was sent after the last failure got its answer."""


class Dispatcher:
    """A `Backend` that keeps up to `concurrency` requests to one server in flight."""

    def __init__(self, server: Server, portal: BlockingPortal, concurrency: int) -> None:
        self.server = server
        self.portal = portal
        self.concurrency = concurrency

    def answers(self, requests: Iterable[Request], harmless: Request) -> Iterator[IndexedAnswers]:
        """Yield answers as they arrive. Raise `UserError` if even the harmless request fails."""
        waiting = enumerate(requests)
        max_streak = max(self.concurrency, _MIN_FAILURE_STREAK)
        while True:
            first = yield from self._run_round(waiting, self.concurrency, max_streak)
            if not first.failed:
                return
            if not first.is_server_working:
                yield from self._probe(harmless)
            # The fault may have been transient, so each gets another try under a lighter load.
            retries = ((index, request) for index, (request, _) in first.failed.items())
            second = yield from self._run_round(retries, max(1, self.concurrency // 4))
            if not second.is_server_working:
                yield from self._probe(harmless)
            yield [
                (index, Answer(failure.message, "refused" if failure.is_refusal else "failed"))
                for index, (_, failure) in second.failed.items()
            ]

    def _run_round(
        self,
        waiting: Iterator[tuple[int, Request]],
        concurrency: int,
        max_streak: int | None = None,
    ) -> Generator[IndexedAnswers, None, Round]:
        """Send the waiting requests, yield their answers, and return the failures.

        After `max_streak` consecutive failures no more are sent. Those in flight are still
        awaited, since they are paid for.
        """
        in_flight: dict[Future[Outcome], tuple[int, Request, int]] = {}
        this_round = Round()
        streak = 0
        arrivals: IndexedAnswers = []
        try:
            while True:
                is_stopped = max_streak is not None and streak >= max_streak
                free_slots = 0 if is_stopped else concurrency - len(in_flight)
                for index, request in islice(waiting, free_slots):
                    future = self.portal.start_task_soon(self.server.ask, request)
                    in_flight[future] = (index, request, len(this_round.failed))
                # Only now, so that the server is kept busy while the caller stores the answers.
                if arrivals:
                    yield arrivals
                if not in_flight:
                    return this_round
                arrivals = []
                for future in wait(in_flight, return_when=FIRST_COMPLETED).done:
                    index, request, failures_when_sent = in_flight.pop(future)
                    outcome = future.result()
                    arrivals += _to_arrivals(index, outcome)
                    if isinstance(outcome.result, Failure):
                        this_round.failed[index] = (request, outcome.result)
                        this_round.is_server_working = False
                        streak += 1
                    elif outcome.result.finish_reason != "too_long":
                        if failures_when_sent == len(this_round.failed):
                            this_round.is_server_working = True
                        streak = 0
        finally:
            for future in in_flight:
                future.cancel()

    def _probe(self, harmless: Request) -> Iterator[IndexedAnswers]:
        """Raise unless the server answers the harmless request, if need be with fewer fields.

        Yields the replies, so that their cost is recorded.
        """
        dropped = []
        while True:
            outcome = self.portal.call(self.server.ask, harmless)
            yield _to_arrivals(None, outcome)
            if not isinstance(outcome.result, Failure):
                break
            field_name = self.server.drop_refused_field(outcome.result, harmless)
            if not field_name:
                raise self.server.error_for(outcome.result)
            dropped.append(field_name)
        if dropped:
            log.warning(
                "%s does not take %s, so that is left out.", self.server.host, ", ".join(dropped)
            )


def _to_arrivals(index: int | None, outcome: Outcome) -> IndexedAnswers:
    """Return an outcome as arrivals, in which every billed token is counted once.

    An answer takes on the cost of the billed failures before it. Without an answer, those arrive
    by themselves, with no index.
    """
    result = outcome.result
    billed: IndexedAnswers = [(None, reply) for reply in outcome.billed_failures]
    if isinstance(result, Failure):
        return billed
    if result.finish_reason == "too_long":
        return [*billed, (index, result)]
    replies = [result, *outcome.billed_failures]
    with_total_cost = replace(
        result,
        prompt_tokens=sum(reply.prompt_tokens for reply in replies),
        completion_tokens=sum(reply.completion_tokens for reply in replies),
    )
    return [(index, with_total_cost)]
