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
    """Return a free loopback port.

    Args:
        remembered_in: A file that holds the port used last time. That port is preferred, so that
            URLs keep working, and the file is updated.
    """
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            preferred = int(remembered_in.read_text()) if remembered_in else 0
            probe.bind((LOOPBACK, preferred))
        except (OSError, ValueError):
            probe.bind((LOOPBACK, 0))
        port = probe.getsockname()[1]
    if remembered_in:
        remembered_in.write_text(str(port))
    return port


def is_alive(process: psutil.Process) -> bool:
    """Return whether a process is running and is not a zombie."""
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.Error:
        return False


def end_process(process: psutil.Process, seconds: float = 20) -> None:
    """Terminate a process, wait up to `seconds`, and then kill it and its descendants."""
    with suppress(psutil.NoSuchProcess):
        family = [process, *process.children(recursive=True)]
        process.terminate()
        psutil.wait_procs([process], timeout=seconds)
        for member in family:
            with suppress(psutil.NoSuchProcess):
                member.kill()
        psutil.wait_procs(family, timeout=5)


def answers_http(url: str) -> bool:
    """Return whether a GET request to the URL succeeds. Proxies are bypassed."""
    try:
        build_opener(ProxyHandler({})).open(url, timeout=10).close()
    except (OSError, HTTPException):
        return False
    return True


@contextmanager
def tethered(
    command: list[str], environment: dict[str, str], log: Path
) -> Iterator[subprocess.Popen[Any]]:
    """Run a command until the block ends or this process does, even if this process is killed."""
    tether = [sys.executable, "-I", str(Path(__file__).with_name("tether.py"))]
    with (
        log.open("ab") as output,
        subprocess.Popen(
            [*tether, *command],
            env=environment,
            stdin=subprocess.PIPE,
            stdout=output,
            stderr=output,
            start_new_session=True,
        ) as child,
    ):
        yield child


@dataclass(frozen=True)
class Daemon:
    """A process that outlives the command that started it. `folder` holds its PID file and log."""

    folder: Path
    name: str

    @property
    def log(self) -> Path:
        """The file that receives the process's stdout and stderr."""
        return self.folder / f"{self.name}.log"

    @property
    def _pid_file(self) -> Path:
        return self.folder / f"{self.name}.pid"

    def process(self) -> psutil.Process | None:
        """Return the running process, or None.

        Its command line is checked too, because an unrelated process may have reused the PID.
        """
        try:
            record = json.loads(self._pid_file.read_text())
            process = psutil.Process(record["pid"])
            is_ours = process.cmdline()[1:] == record["arguments"]
        except (OSError, ValueError, psutil.Error):
            return None
        return process if is_ours and is_alive(process) else None

    def start(self, command: list[str], environment: dict[str, str]) -> subprocess.Popen[bytes]:
        """Start the command in its own session, and record its PID."""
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
        self._pid_file.write_text(json.dumps({"pid": child.pid, "arguments": command[1:]}))
        # For a moment, a new process has no command line, and would be taken for dead.
        deadline = time.monotonic() + 5
        while child.poll() is None and not self.process() and time.monotonic() < deadline:
            time.sleep(0.005)
        return child

    def stop(self) -> bool:
        """Stop the process, and return whether it was running."""
        process = self.process()
        if process:
            end_process(process)
        self._pid_file.unlink(missing_ok=True)
        return process is not None
