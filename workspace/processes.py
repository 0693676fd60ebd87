"""Ports and background processes of a workspace."""

import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from http.client import HTTPException
from pathlib import Path
from typing import Any
from urllib.request import ProxyHandler, build_opener

import psutil

LOOPBACK = "127.0.0.1"


def free_port(remembered_in: Path | None = None) -> int:
    """A free loopback port. It is the one used last time if it can be, so that URLs keep working."""
    known = remembered_in is not None and remembered_in.exists()
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((LOOPBACK, int(remembered_in.read_text()) if remembered_in and known else 0))
        except (OSError, ValueError):
            probe.bind((LOOPBACK, 0))
        port = probe.getsockname()[1]
    if remembered_in:
        remembered_in.write_text(str(port))
    return port


def is_alive(process: psutil.Process) -> bool:
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def end_process(process: psutil.Process, seconds: float = 20) -> None:
    """Asks a process to end, then kills what is left of it and of its children."""
    with suppress(psutil.NoSuchProcess):
        family = [process, *process.children(recursive=True)]
        process.terminate()
        psutil.wait_procs([process], timeout=seconds)
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        psutil.wait_procs(family, timeout=5)


def answers_http(url: str) -> bool:
    try:
        build_opener(ProxyHandler({})).open(url, timeout=10).close()
    except (OSError, HTTPException):
        return False
    return True


@contextmanager
def tethered(
    command: list[str], environment: dict[str, str], log: Path
) -> Iterator[subprocess.Popen[Any]]:
    """Runs a command that ends with this block, or with this process however that ends."""
    tether = [sys.executable, "-I", str(Path(__file__).with_name("tether.py"))]
    options: dict[str, Any] = {
        "stdin": subprocess.PIPE,
        "env": environment,
        "start_new_session": True,
    }
    with (
        log.open("ab") as output,
        subprocess.Popen([*tether, *command], stdout=output, stderr=output, **options) as child,
    ):
        yield child


@dataclass(frozen=True)
class Daemon:
    """A process that outlives the command that started it."""

    folder: Path
    name: str

    @property
    def log(self) -> Path:
        return self.folder / f"{self.name}.log"

    @property
    def _record(self) -> Path:
        return self.folder / f"{self.name}.pid"

    def process(self) -> psutil.Process | None:
        """The live process. Its command line tells it from a stranger that took its id."""
        try:
            record = json.loads(self._record.read_text())
            process = psutil.Process(record["pid"])
            ours = process.cmdline()[1:] == record["arguments"]
        except (OSError, ValueError, psutil.Error):
            return None
        return process if ours and is_alive(process) else None

    def start(self, command: list[str], environment: dict[str, str]) -> subprocess.Popen[bytes]:
        with self.log.open("wb") as log:
            child = subprocess.Popen(
                command,
                env=environment,
                cwd=self.folder,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        self._record.write_text(json.dumps({"pid": child.pid, "arguments": command[1:]}))
        # For a moment, a new process has no command line, and would be taken for dead.
        deadline = time.monotonic() + 5
        while child.poll() is None and not self.process() and time.monotonic() < deadline:
            time.sleep(0.005)
        return child

    def stop(self) -> bool:
        if process := self.process():
            end_process(process)
        self._record.unlink(missing_ok=True)
        return process is not None
