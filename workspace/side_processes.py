"""Processes that take a share of this one's work, on its other cores.

Each is a new interpreter that runs one module, so it inherits no thread and runs nothing of the
user's script. It ends when its input closes, which also happens when this process is killed.
"""

import json
import os
import subprocess
import sys
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any

import psutil

_MOST_BYTES = 4 * 2**30
_LOST = object()
Work = Callable[[Any], Any]
"""It takes and returns what JSON can hold."""
_Queue = SimpleQueue[tuple[Any, Future[Any]] | None]


def room_for(bytes_each: int) -> int:
    """One for each other core that this process may use, in 4 GB or half of the free memory."""
    from joblib import cpu_count  # It heeds the affinity, and a container's quota.

    return max(0, min(cpu_count() - 1, min(_MOST_BYTES, _free_bytes() // 2) // bytes_each))


def _free_bytes() -> int:
    free, container = psutil.virtual_memory().available, Path("/sys/fs/cgroup")
    with suppress(OSError, ValueError):  # Without a limit, there is no file or no number.
        limit = int((container / "memory.max").read_text())
        used = dict(map(str.split, (container / "memory.stat").read_text().splitlines()))
        return min(free, limit - int(used["anon"]))  # Cached files give way.
    return free


def serve(load: Callable[[], Work]) -> None:
    """All that a side process does."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # What a library prints must not pass for an answer.
    work = load()
    print("loaded", file=answers, flush=True)
    for line in sys.stdin:
        print(json.dumps(work(json.loads(line))), file=answers, flush=True)


class SideProcesses:
    """They end with this object. The caller never waits for one to load, and outlasts a lost one."""

    def __init__(self, arguments: Sequence[str], environment: dict[str, str], count: int) -> None:
        """`arguments` name a module that calls `serve`, and then its own."""
        self._queue: _Queue = SimpleQueue()
        self._loading = [threading.Event() for _ in range(count)]
        processes: list[subprocess.Popen[bytes]] = []
        self.end = weakref.finalize(self, _end, processes, self._queue)
        ours = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}
        ours["PYTHONPATH"] = os.pathsep.join(filter(None, sys.path))
        for loading in self._loading:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", *arguments],
                env=os.environ | environment | ours,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for this process, which then ends them.
            )
            processes.append(process)
            threading.Thread(
                target=_feed, args=(process, loading, self._queue), daemon=True
            ).start()

    def wait_until_loaded(self) -> None:
        for loading in self._loading:
            loading.wait()

    def map(self, work: Work, parts: Sequence[Any]) -> list[Any]:
        """`work` does here what they do there. Each part goes to whichever process is free."""
        orders = [(part, Future()) for part in parts]
        for order in orders:
            self._queue.put(order)
        for part, answer in self._unclaimed():
            _answer(work, part, answer)
        return [work(part) if each.result() is _LOST else each.result() for part, each in orders]

    def _unclaimed(self) -> Iterator[tuple[Any, Future[Any]]]:
        with suppress(Empty):
            while True:
                if order := self._queue.get_nowait():
                    yield order


def _answer(work: Work, part: Any, answer: Future[Any]) -> None:
    """Whatever happens, nobody waits for it for ever."""
    found = _LOST
    try:
        found = work(part)
    finally:
        answer.set_result(found)


def _feed(process: subprocess.Popen[bytes], loading: threading.Event, queue: _Queue) -> None:
    orders, answers = process.stdin, process.stdout
    assert orders and answers

    def ask(part: Any) -> Any:
        orders.write(f"{json.dumps(part)}\n".encode())
        orders.flush()
        return json.loads(answers.readline())

    with suppress(OSError, ValueError), process:
        is_loaded = answers.readline()
        loading.set()
        while is_loaded and (order := queue.get()):
            _answer(ask, *order)


def _end(processes: list[subprocess.Popen[bytes]], queue: _Queue) -> None:
    for process in processes:
        process.kill()
        queue.put(None)
    for process in processes:
        process.wait()
