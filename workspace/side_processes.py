"""A pool of subprocesses that share this process's work on the other CPU cores.

Unlike with `multiprocessing`, each is a new interpreter that runs one module, so it inherits no
threads and does not run the user's script again. Requests and results are lines of JSON. A
subprocess exits when its stdin closes, which also happens when this process is killed.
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

Work = Callable[[Any], Any]
"""A function whose argument and result can be written as JSON."""
_MAX_TOTAL_BYTES = 4 * 2**30
_FAILED = object()
"""The result of a part whose work raised an error, or whose process died."""
_Queue = SimpleQueue[tuple[Any, Future[Any]] | None]
"""Parts of the work, each with the future for its result. None tells a feeder thread to stop."""


def max_side_processes(bytes_each: int) -> int:
    """Return how many side processes of this size to start.

    That is one for each other usable core, as far as they fit in 4 GB and in half of the free memory.
    """
    from joblib import cpu_count  # It respects CPU affinity and a container's quota.

    memory = min(_MAX_TOTAL_BYTES, _free_bytes() // 2)
    return max(0, min(cpu_count() - 1, memory // bytes_each))


def _free_bytes() -> int:
    """Return the available memory, within the container's limit if there is one."""
    free = psutil.virtual_memory().available
    cgroup = Path("/sys/fs/cgroup")
    with suppress(OSError, ValueError):  # Without a limit, the file is missing or says "max".
        limit = int((cgroup / "memory.max").read_text())
        usage = dict(line.split() for line in (cgroup / "memory.stat").read_text().splitlines())
        return min(free, limit - int(usage["anon"]))  # The page cache can be reclaimed.
    return free


def serve(load: Callable[[], Work]) -> None:
    """Run a side process: load its work function, and apply it to each line of stdin."""
    answers = os.fdopen(os.dup(1), "w")
    os.dup2(2, 1)  # Send what libraries print to stderr, so that it is not read as a result.
    work = load()
    print("loaded", file=answers, flush=True)
    for line in sys.stdin:
        print(json.dumps(work(json.loads(line))), file=answers, flush=True)


class SideProcesses:
    """A pool of side processes, which are killed when it is garbage-collected or `end` is called.

    The calling process works too. So it never waits for a side process to load, and it redoes the
    work of one that dies.

    Args:
        arguments: The name of a module that calls `serve`, followed by that module's arguments.
        environment: Variables to add to this process's environment.
        count: The number of processes.
    """

    def __init__(self, arguments: Sequence[str], environment: dict[str, str], count: int) -> None:
        self._queue: _Queue = SimpleQueue()
        self._loaded = [threading.Event() for _ in range(count)]
        processes: list[subprocess.Popen[bytes]] = []
        self.end = weakref.finalize(self, _kill_all, processes, self._queue)
        overrides = {
            "OMP_NUM_THREADS": "1",
            "OPENBLAS_NUM_THREADS": "1",
            "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        }
        for loaded in self._loaded:
            process = subprocess.Popen(
                [sys.executable, "-P", "-m", *arguments],
                env=os.environ | environment | overrides,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,  # Ctrl-C is for this process, which then ends them.
            )
            processes.append(process)
            threading.Thread(target=_feed, args=(process, loaded, self._queue), daemon=True).start()

    def wait_until_loaded(self) -> None:
        """Block until every process has loaded its work function, or has died."""
        for loaded in self._loaded:
            loaded.wait()

    def map(self, work: Work, parts: Sequence[Any]) -> list[Any]:
        """Return the result for each part, in order. Each part goes to whichever process is free.

        Args:
            work: The same function that the side processes have loaded, for use in this process.
            parts: Its arguments.
        """
        requests = [(part, Future()) for part in parts]
        for request in requests:
            self._queue.put(request)
        for part, future in self._unclaimed():
            _resolve(work, part, future)
        results = []
        for part, future in requests:
            result = future.result()
            results.append(work(part) if result is _FAILED else result)
        return results

    def _unclaimed(self) -> Iterator[tuple[Any, Future[Any]]]:
        """Take requests from the queue until it is empty."""
        with suppress(Empty):
            while True:
                request = self._queue.get_nowait()
                if request:
                    yield request


def _resolve(work: Work, part: Any, future: Future[Any]) -> None:
    """Set the future to `work(part)`, or to `_FAILED` if that raises, so that no one waits for ever."""
    result = _FAILED
    try:
        result = work(part)
    finally:
        future.set_result(result)


def _feed(process: subprocess.Popen[bytes], loaded: threading.Event, queue: _Queue) -> None:
    """Pass requests from the queue to one side process, until it dies or the pool ends."""
    stdin = process.stdin
    stdout = process.stdout
    assert stdin and stdout

    def work_in_process(part: Any) -> Any:
        stdin.write(f"{json.dumps(part)}\n".encode())
        stdin.flush()
        return json.loads(stdout.readline())

    with suppress(OSError, ValueError), process:
        has_loaded = bool(stdout.readline())
        loaded.set()
        while has_loaded:
            request = queue.get()
            if request is None:
                break
            part, future = request
            _resolve(work_in_process, part, future)


def _kill_all(processes: list[subprocess.Popen[bytes]], queue: _Queue) -> None:
    for process in processes:
        process.kill()
        queue.put(None)
    for process in processes:
        process.wait()
