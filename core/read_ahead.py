"""Running a generator in a background thread, so that reading overlaps with the work on its items."""

from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager
from contextvars import copy_context
from dataclasses import dataclass
from queue import SimpleQueue
from threading import Event, Semaphore, Thread
from typing import TypeVar

T = TypeVar("T")
_SECONDS_TO_STOP = 2


@dataclass(frozen=True)
class _End:
    """The end of the generator, and the error that it raised, if any."""

    error: BaseException | None = None


@contextmanager
def read_ahead(items: Generator[T], count: int) -> Iterator[Iterator[T]]:
    """Yield an iterator over `items`, while a thread keeps up to `count` of them ready.

    The thread sees this one's context variables. An error of the generator is raised in its place
    among the items. The generator is closed when the block ends.
    """
    ready = SimpleQueue[T | _End]()
    free_places = Semaphore(count)
    should_stop = Event()

    def produce() -> None:
        try:
            with closing(items):
                while free_places.acquire() and not should_stop.is_set():
                    ready.put(next(items))
        except StopIteration:
            ready.put(_End())
        except BaseException as error:
            ready.put(_End(error))

    def consume() -> Iterator[T]:
        while not isinstance(item := ready.get(), _End):
            free_places.release()
            yield item
        if item.error:
            raise item.error

    # The generator may be waiting for another process's lock, which must not hold up Ctrl-C. So the
    # thread is a daemon, and is then left to close the generator by itself.
    thread = Thread(target=copy_context().run, args=(produce,), daemon=True)
    thread.start()
    try:
        yield consume()
    finally:
        should_stop.set()
        free_places.release()
        thread.join(_SECONDS_TO_STOP)
