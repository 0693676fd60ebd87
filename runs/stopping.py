"""Stopping a workspace's running commands, which `affectbench down` does before their servers.

A running command holds a lock on a file that is named after its PID, and stops on SIGUSR1.
"""

import fcntl
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

from ..workspace.settings import Settings

_SECONDS_TO_STOP = 30
_PREFECT_SENDERS = {
    "prefect.logging.handlers": "APILogWorker",
    "prefect.events.worker": "EventsWorker",
}
"""The classes that send Prefect's logs and events in the background, by module."""


class Stopped(KeyboardInterrupt):
    """`affectbench down` has told this process to stop."""


def _raise_stopped(*_: object) -> None:
    signal.signal(signal.SIGUSR1, lambda *_: None)  # A second signal must not disturb the clean-up.
    print("Stopped by `affectbench down`. Run it again to resume.", file=sys.stderr)
    raise Stopped


def flush_to_prefect() -> None:
    """Send the pending logs and events to the Prefect server.

    Prefect would send them when the process exits, and retry for minutes if the server is gone.
    """
    for module_name, sender in _PREFECT_SENDERS.items():
        module = sys.modules.get(module_name)
        if module:
            # In a thread with an event loop, such as a notebook's, it would only return a coroutine.
            with ThreadPoolExecutor(1) as thread:
                thread.submit(getattr(module, sender).drain_all).result()


@contextmanager
def stoppable() -> Iterator[None]:
    """Let `affectbench down` interrupt the block with `Stopped`.

    This does nothing outside the main thread, if SIGUSR1 already has a handler, or in a worker's
    run, which is stopped with its worker.
    """
    is_main_thread = threading.current_thread() is threading.main_thread()
    has_handler = signal.getsignal(signal.SIGUSR1) != signal.SIG_DFL
    if not is_main_thread or has_handler or Settings().pool:
        yield
        return
    pid_file = Settings().folder("commands") / str(os.getpid())
    signal.signal(signal.SIGUSR1, _raise_stopped)
    with pid_file.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # The lock shows that no other process has reused the PID.
        try:
            yield
        except Stopped:
            flush_to_prefect()
            raise
        finally:
            pid_file.unlink(missing_ok=True)
            signal.signal(signal.SIGUSR1, signal.SIG_DFL)


def _is_locked(pid_file: Path) -> bool:
    try:
        with pid_file.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


class RunningCommands:
    """The processes of a workspace that are inside a `stoppable` block."""

    def __init__(self, settings: Settings) -> None:
        self.folder = settings.home / "commands"

    def stop(self) -> bool:
        """Signal them, wait up to 30 seconds for them to stop, and return whether there were any."""
        running = [pid_file for pid_file in self.folder.glob("*") if _is_locked(pid_file)]
        for pid_file in running:
            with suppress(ProcessLookupError):
                os.kill(int(pid_file.name), signal.SIGUSR1)
        deadline = time.monotonic() + _SECONDS_TO_STOP
        while any(map(_is_locked, running)) and time.monotonic() < deadline:
            time.sleep(0.1)
        for pid_file in self.folder.glob("*"):
            pid_file.unlink(missing_ok=True)
        return bool(running)
