"""The `affectbench` command. Commands import what they need late, so that --help is instant."""

import errno
import io
import logging
import os
import sys

import typer

from ..core.errors import UserError, first_line
from . import benchmarks, corpora, generation, queries, services
from .common import printable

app = typer.Typer(
    help="Which emotion detector to use, at what cost, and whether the numbers can be trusted.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (benchmarks, corpora, generation, queries, services):
    app.add_typer(commands.app)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from ..core.progress import console

        style = "yellow" if record.levelno >= logging.WARNING else "dim"
        console.print(printable(record.getMessage()), style=style)


def _explained(error: BaseException) -> str | None:
    """The message for an error that is no fault of ours."""
    from psycopg import OperationalError
    from pydantic import ValidationError

    cause = getattr(error, "orig", error)
    if isinstance(error, UserError):
        return str(error)
    if getattr(cause, "errno", None) == errno.ENOSPC or "No space left on device" in str(cause):
        return (
            "The disk is full. Free some space and run the command again; what is stored is safe."
        )
    if isinstance(cause, OperationalError):
        return f"The database failed: {first_line(cause)}\nRun the command again to resume."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    if isinstance(error, ValidationError) and error.title == "Settings":
        return (
            f"AFFECTBENCH_{str(error.errors()[0]['loc'][0]).upper()}: {error.errors()[0]['msg']}."
        )
    return None


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    log = logging.getLogger("affectbench")
    log.addHandler(_Notices())
    log.setLevel(logging.INFO)
    log.propagate = False
    try:
        app()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if (message := _explained(error)) is None:
            raise
        print(f"Error: {printable(message)}", file=sys.stderr)
        sys.exit(1)
