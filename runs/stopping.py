"""`affectbench down` stops the workspace's commands and runs before the servers that they need."""

import fcntl
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..workspace.settings import Settings

_SECONDS_TO_STOP = 30


class Stopped(KeyboardInterrupt):
    pass


def _stop(*_: object) -> None:
    signal.signal(signal.SIGUSR1, lambda *_: None)
    print("Stopped by `affectbench down`. Run it again to resume.", file=sys.stderr)
    raise Stopped


def flush_to_prefect() -> None:
    """What is left until the process ends would be retried for minutes, with the server gone."""
    for module, worker in (("logging.handlers", "APILogWorker"), ("events.worker", "EventsWorker")):
        if loaded := sys.modules.get(f"prefect.{module}"):
            getattr(loaded, worker).drain_all()


@contextmanager
def stoppable() -> Iterator[None]:
    is_main = threading.current_thread() is threading.main_thread()
    if not is_main or signal.getsignal(signal.SIGUSR1) != signal.SIG_DFL or Settings().pool:
        yield
        return
    record = Settings().folder("commands") / str(os.getpid())
    signal.signal(signal.SIGUSR1, _stop)
    with record.open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)  # It shows that this id is still this process's.
        try:
            yield
        except Stopped:
            flush_to_prefect()
            raise
        finally:
            record.unlink(missing_ok=True)
            signal.signal(signal.SIGUSR1, signal.SIG_DFL)


def _is_held(record: Path) -> bool:
    try:
        with record.open() as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        return True
    except FileNotFoundError:
        pass
    return False


class Commands:
    def __init__(self, settings: Settings) -> None:
        self.folder = settings.home / "commands"

    def stop(self) -> bool:
        going = list(filter(_is_held, self.folder.glob("*")))
        for record in going:
            with suppress(ProcessLookupError):
                os.kill(int(record.name), signal.SIGUSR1)
        deadline = time.monotonic() + _SECONDS_TO_STOP
        while any(map(_is_held, going)) and time.monotonic() < deadline:
            time.sleep(0.1)
        for record in self.folder.glob("*"):
            record.unlink(missing_ok=True)
        return bool(going)
