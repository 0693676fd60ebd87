"""The `affectbench` command. Commands import what they need late, so that --help is instant."""

import gc
import io
import logging
import os
import shutil
import sys
from typing import Annotated, Any

import typer
from typer.core import TyperGroup

from ..core.errors import UserError, check_system, first_line
from ..core.wording import printable
from . import (
    advice,
    benchmarks,
    corpora,
    distilling,
    generation,
    insight,
    measuring,
    queries,
    services,
    tidying,
    warehouse,
)

_ROOM_FOR_POSTGRES = 17 * 2**20  # One segment of its log.
_NEED_NO_SERVER = ("down", "status", "login", "list", "upload", "download", "server", "worker")
_DOING = {
    "Start": ("demo", "list"),
    "Bring texts": ("ingest", "translate", "synthesize"),
    "Choose a detector": ("benchmark", "import-predictions", "run"),
    "Measure emotions": ("sample", "add-labels", "measure"),
    "Label your texts": ("predict", "explain", "distill", "export"),
    "Read the results": ("report", "sql", "compare", "compare-translations", "frame"),
    "Use the UI and schedules": ("up", "login", "schedule", "status", "down"),
    "Share machines and keep data": ("server", "worker", "upload", "download", "db"),
    "Tidy up": ("delete", "rename"),
}


class _ByPurpose(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for doing, names in _DOING.items():
            with formatter.section(doing):
                formatter.write_dl(
                    [
                        (name.ljust(width), self.commands[name].get_short_help_str(100))
                        for name in names
                    ]
                )


app = typer.Typer(
    cls=_ByPurpose,
    help="Which emotion detector to use, at what cost, and whether the numbers can be trusted.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (
    benchmarks,
    corpora,
    distilling,
    generation,
    insight,
    measuring,
    queries,
    services,
    tidying,
    warehouse,
):
    app.add_typer(commands.app)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        from importlib.metadata import version

        print(f"affectbench {version('affectbench')}")
        raise typer.Exit


@app.callback()
def _start(
    context: typer.Context,
    _: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    commands = getattr(context.command, "commands", {})
    advice.running.set((str(context.invoked_subcommand), commands))
    if context.invoked_subcommand not in _NEED_NO_SERVER and "--help" not in sys.argv:
        from ..runs.stopping import flush_to_prefect, stoppable
        from ..workspace.garbage_collection import put_off_collecting

        put_off_collecting()
        context.with_resource(stoppable())
        context.call_on_close(flush_to_prefect)


class _Notices(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        from ..workspace.progress import show_notice

        show_notice(advice.for_this_command(record.getMessage()), record.levelno)


def _workspace_is_full() -> bool:
    from ..workspace.settings import Settings

    home = Settings().home
    return home.exists() and shutil.disk_usage(home).free < _ROOM_FOR_POSTGRES


def _explained(error: BaseException) -> str | None:
    """The message for an error that is no fault of ours."""
    from httpx import TransportError
    from psycopg import InterfaceError, OperationalError

    cause = getattr(error, "orig", error)
    # Postgres and Prefect report a full disk in many ways, most of them indirect.
    if "No space left on device" in str(cause) or _workspace_is_full():
        return f"The disk is full ({first_line(cause)[:100]}).\nFree some space and run the command again."
    if isinstance(error, UserError):
        return str(error)
    if isinstance(error, TransportError):
        return "The Prefect server stopped answering. Run the command again to resume."
    if isinstance(cause, OperationalError | InterfaceError):
        return f"The database failed: {first_line(cause)}\nRun the command again to resume."
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}."
    return None


def main() -> None:
    try:
        check_system()
    except UserError as error:
        sys.exit(f"Error: {error}")
    from ..workspace.garbage_collection import collect_rarely

    collect_rarely()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    log = logging.getLogger("affectbench")
    log.addHandler(_Notices())
    log.propagate = False
    try:
        app()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        if (message := _explained(error)) is None:
            raise
        print(f"Error: {printable(advice.for_this_command(message))}", file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # Python's last collection would take a second, to free what the exit frees.
