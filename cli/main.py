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
from ..core.flow_registry import USER_FLOWS
from ..core.options import options_spelled
from ..core.wording import printable
from . import deletion, links, queries, services, warehouse

_ROOM_FOR_POSTGRES = 17 * 2**20  # One segment of its log.
_NEED_NO_SERVER = (
    "down",
    "status",
    "login",
    "list",
    "upload",
    "download",
    "server",
    "worker",
    "annotation-server",
)
_FLOW_COMMANDS = {entry.command_name: entry for entry in USER_FLOWS.values()}
_SECTIONS = {
    "Start": ("demo", "list"),
    "Bring texts": (),
    "Choose a detector": (),
    "Measure emotions": ("links", "annotation-server"),
    "Label your texts": (),
    "Read the results": ("sql", "compare"),
    "Use the UI and schedules": ("up", "login", "schedule", "status", "down"),
    "Share machines and keep data": ("server", "worker", "upload", "download", "db"),
    "Tidy up": ("delete", "rename"),
}
"""The headings of --help, each with its commands that run no flow."""


def commands_by_section() -> dict[str, list[str]]:
    """Return the names of all commands, under the headings of --help."""
    return {
        section: [*(n for n, entry in _FLOW_COMMANDS.items() if entry.section == section), *others]
        for section, others in _SECTIONS.items()
    }


class _Commands(TyperGroup):
    """Lists the commands by purpose, and builds a flow's command only when it is used."""

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in _FLOW_COMMANDS:
            return super().get_command(ctx, cmd_name)
        from .flow_commands import build_command

        return build_command(_FLOW_COMMANDS[cmd_name])

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for section, names in commands_by_section().items():
            rows = [(n.ljust(width), self.commands[n].get_short_help_str(100)) for n in names]
            with formatter.section(section):
                formatter.write_dl(rows)


app = typer.Typer(
    cls=_Commands,
    help="Choose an emotion detector, and measure how common each emotion is in your texts.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (deletion, links, queries, services, warehouse):
    app.add_typer(module.app)
for command_name, flow_entry in _FLOW_COMMANDS.items():
    # A placeholder, for --help and for suggestions after a typo.
    app.command(command_name, help=flow_entry.summary)(lambda: None)


@app.command()
def demo() -> None:
    """Run the whole pipeline on a small model-written, model-labelled sample."""
    from .flow_commands import run_flow

    for study in ("demo", "demo-measure"):
        run_flow(USER_FLOWS["study"], {"study": study})
    print("The demo's texts are model-written and model-labelled: its figures are not results.")
    print("Try a query:")
    print("""  affectbench sql "SELECT emotion, detector, f1 FROM emotion_metrics""", end=" ")
    print("""WHERE corpus = 'demo' ORDER BY emotion, f1 DESC\"""")
    print("Then benchmark the CPU detectors on a real corpus:\n  affectbench run quickstart")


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
    def spell(name: str, value: object) -> str:
        from .parameters import spell_for_command

        return spell_for_command(_FLOW_COMMANDS.get(str(context.invoked_subcommand)), name, value)

    context.with_resource(options_spelled(spell))
    if context.invoked_subcommand not in _NEED_NO_SERVER and "--help" not in sys.argv:
        from ..runs.stopping import flush_to_prefect, stoppable
        from ..workspace.garbage_collection import suspend_collection

        suspend_collection()
        context.with_resource(stoppable())
        context.call_on_close(flush_to_prefect)


class _Notices(logging.Handler):
    """Shows our log records on stderr, above any progress bar."""

    def emit(self, record: logging.LogRecord) -> None:
        from ..workspace.progress import show_notice

        show_notice(record.getMessage(), record.levelno)


def _workspace_is_full() -> bool:
    from ..workspace.settings import Settings

    home = Settings().home
    return home.exists() and shutil.disk_usage(home).free < _ROOM_FOR_POSTGRES


def _explained(error: BaseException) -> str | None:
    """Return the message for an error that the user can fix, or None for a bug."""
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
    """Run the command line, and print a user's mistake without a traceback."""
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
        message = _explained(error)
        if message is None:
            raise
        print(f"Error: {printable(message)}", file=sys.stderr)
        sys.exit(1)
    finally:
        gc.freeze()  # Python's last collection would take a second, to free what the exit frees.
