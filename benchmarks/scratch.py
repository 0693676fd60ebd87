"""Temporary workspaces, for the benchmarks that time whole commands."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import psycopg

from affectbench.workspace.settings import cache_folder
from harness import timed

COMMAND = (sys.executable, "-m", "affectbench.cli")
_EXTERNAL_SERVICES = ("DATABASE_URL", "PREFECT_URL", "PREFECT_DATABASE_URL", "STORE")


class CommandFailed(Exception):
    """A program ended with an error. The message is the end of what it printed."""


@dataclass
class Workspace:
    """A workspace whose commands run in `folder`, which holds their inputs and outputs."""

    home: Path
    folder: Path
    command: Sequence[str | Path] = COMMAND

    def execute(self, *program: str | Path) -> str:
        """Run any program with this workspace's settings, and return its standard output."""
        environment = os.environ | {"AFFECTBENCH_HOME": str(self.home)}
        done = subprocess.run(
            program, cwd=self.folder, env=environment, capture_output=True, text=True
        )
        if done.returncode:
            raise CommandFailed(done.stderr.strip()[-2000:] or f"exit status {done.returncode}")
        return done.stdout

    def run(self, arguments: str) -> str:
        """Run `affectbench` with arguments as a shell would split them, and return its output."""
        return self.execute(*self.command, *shlex.split(arguments))

    def time(self, arguments: str) -> float:
        """Run `affectbench`, and return the seconds that it took."""
        return timed(lambda: self.run(arguments))[1]

    def time_limit(self, *arguments: str) -> float:
        """Run a function of `limits.py` in a new process, and return the seconds that it took."""
        script = Path(__file__).resolve().with_name("limits.py")
        return timed(lambda: self.execute(sys.executable, script, *arguments))[1]

    @cached_property
    def url(self) -> str:
        """The owner's URL of the warehouse."""
        return self.run("db url --owner").strip()

    def query(self, sql: str) -> list[tuple[Any, ...]]:
        """Return the rows of a statement, if it has any."""
        with psycopg.connect(self.url, options="-c jit=off", autocommit=True) as connection:
            cursor = connection.execute(sql)
            return cursor.fetchall() if cursor.description else []

    def database_bytes(self) -> int:
        """Return the size of the warehouse's tables and indexes."""
        return self.query("SELECT pg_database_size(current_database())")[0][0]

    def folder_bytes(self) -> int:
        """Return the disk space of the whole workspace, with Postgres's write-ahead log."""
        # A file that Postgres removes meanwhile makes `du` fail, but it still prints the total.
        usage = subprocess.run(["du", "-sk", self.home], capture_output=True, text=True)
        return 1024 * int(usage.stdout.split()[0])


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """Yield a temporary folder, and keep this process away from the user's own workspace."""
    for name in _EXTERNAL_SERVICES:
        os.environ.pop(f"AFFECTBENCH_{name}", None)
    with tempfile.TemporaryDirectory(prefix="affectbench-") as folder:
        os.environ["AFFECTBENCH_HOME"] = str(Path(folder, "home"))
        yield Path(folder)


@contextmanager
def new_workspace(
    folder: Path, command: Sequence[str | Path] = COMMAND, warm_up: str = "ingest demo"
) -> Iterator[Workspace]:
    """Yield a workspace whose servers `warm_up` has started. Afterwards, stop and remove it."""
    with tempfile.TemporaryDirectory(prefix="affectbench-") as home:
        workspace = Workspace(Path(home), folder, command)
        try:
            workspace.run(warm_up)
            yield workspace
        finally:
            workspace.run("down")


def copy_detector(export: Path | None, folder: Path) -> None:
    """Copy an export to `folder`/tfidf. The default is a `tfidf` that is trained once, and kept."""
    if not export:
        export = cache_folder() / "benchmark-tfidf"
        if not export.exists():
            with new_workspace(folder) as workspace:
                output = shlex.quote(str(export))
                workspace.run(f"export tfidf --trained-on goemotions-ekman --output {output}")
    shutil.copytree(export, folder / "tfidf")
