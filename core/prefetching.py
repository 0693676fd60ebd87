"""Computing an iterator's next value in another thread, while the caller works on this one."""

from collections.abc import Iterator
from concurrent.futures import Executor
from typing import TypeVar

T = TypeVar("T")


def prefetched(values: Iterator[T], executor: Executor) -> Iterator[T]:
    """Yield the same values, none of which may be None, each computed one step ahead."""
    upcoming = executor.submit(next, values, None)
    while (value := upcoming.result()) is not None:
        upcoming = executor.submit(next, values, None)
        yield value
