"""Progress and notices, on stderr."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from ..core.wording import printable

log = logging.getLogger("affectbench")
log.setLevel(logging.INFO)
console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
_SECONDS_BETWEEN_LINES = 30


def show_notice(message: str, level: int) -> None:
    """Print a log message on stderr: yellow for a warning or worse, and dim otherwise."""
    console.print(printable(message), style="yellow" if level >= logging.WARNING else "dim")


@contextmanager
def captured_log(receive: Callable[[str], None], *levels: int) -> Iterator[None]:
    """Pass on each message that this thread logs during the block, at exactly one of these levels."""
    thread = threading.get_ident()
    handler = logging.Handler()
    handler.addFilter(lambda record: record.thread == thread and record.levelno in levels)
    handler.emit = lambda record: receive(record.getMessage())
    log.addHandler(handler)
    try:
        yield
    finally:
        log.removeHandler(handler)


@contextmanager
def progress(description: str, total: int) -> Iterator[Callable[[int], None]]:
    """Show progress, as a bar in a terminal and as occasional log lines elsewhere.

    Yields:
        A function to call with each amount of work that has been done.
    """
    columns = (
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
    )
    with Progress(
        *columns,
        console=console,
        transient=True,
        redirect_stdout=False,
        disable=not console.is_terminal,
    ) as bar:
        task = bar.add_task(description, total=total)
        last_logged_at = time.monotonic()

        def advance(amount: int) -> None:
            nonlocal last_logged_at
            bar.advance(task, amount)
            if bar.disable and time.monotonic() - last_logged_at > _SECONDS_BETWEEN_LINES:
                last_logged_at = time.monotonic()
                log.info("%s: %d of %d", description, bar.tasks[0].completed, total)

        yield advance
