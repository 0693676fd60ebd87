"""No message advises an option that its command lacks."""

import ast
import re
from contextvars import copy_context

import pytest
from typer.main import get_command

from affectbench.cli import advice, files
from affectbench.cli.main import app
from helpers import FOLDERS, REPOSITORY

COMMANDS = get_command(app).commands
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*")
WHOLE_COMMAND = re.compile(r"affectbench ([a-z-]+)([^`\n]*)")
READERS = ("ingest", "predict", "add-labels", "import-predictions")
OWN_FOLDERS = {
    **dict.fromkeys(("corpora/readers", "corpora/formats", "corpora/texts.py"), READERS),
    **dict.fromkeys(
        ("corpora/sheets", "tasks/adding.py", "jobs/sheet_messages.py"), ("add-labels",)
    ),
    "corpora/imported": ("import-predictions",),
    "corpora/table.py": READERS,
    "corpora/label_cells.py": ("ingest", "add-labels", "import-predictions"),
    "corpora/flags.py": ("ingest", "add-labels"),
    "tasks/labelling.py": ("predict",),
}
"""Code that reads a file for these commands. Its advice must work there as it is written."""
OF_ONE_COMMAND = {
    "jobs/deleting_files.py": "delete",
    "jobs/uploading.py": "upload",
    "corpora/imported": "import-predictions",
    "tasks/importing.py": "import-predictions",
    "deployments/schedules.py": "schedule",
}


def messages():
    """Every string of the source with a flag among other words, without docstrings and pip's lines."""
    for path in (each for folder in FOLDERS for each in (REPOSITORY / folder).rglob("*.py")):
        tree, place = ast.parse(path.read_bytes()), path.relative_to(REPOSITORY).as_posix()
        seen = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in ast.walk(tree):
            if id(node) not in seen and isinstance(node, ast.JoinedStr | ast.Constant):
                pieces = getattr(node, "values", [node])
                seen |= set(map(id, pieces))
                text = "".join(str(p.value) if isinstance(p, ast.Constant) else "X" for p in pieces)
                if re.search(r"[\w.,:;] +--[a-z]", text) and not re.search(r"pip |--hash", text):
                    yield place, text


MESSAGES = [each for each in messages() if not each[0].startswith("cli/")]


def lacking(command, message):
    """The flags that neither this command has, nor the command that they are written with."""
    parts = [each for each in WHOLE_COMMAND.findall(message) if each[0] in COMMANDS]
    parts.append((command, re.sub(r"`[^`]*`", "", WHOLE_COMMAND.sub("", message))))
    return [
        flag
        for name, words in parts
        for flag in FLAG.findall(words)
        if flag not in advice.options_of(COMMANDS[name])
    ]


def as_shown(command, message):
    def show():
        advice.running.set((command, COMMANDS))
        return advice.for_this_command(message)

    return copy_context().run(show)


@pytest.mark.parametrize("command", COMMANDS)
def test_whatever_a_command_shows_names_only_options_that_exist_there(command):
    assert len(MESSAGES) > 100
    for place, message in MESSAGES:
        owners = [name for start, name in OF_ONE_COMMAND.items() if place.startswith(start)]
        if owners in ([], [command]):
            assert not lacking(command, as_shown(command, message)), (place, message)


@pytest.mark.parametrize("start", OWN_FOLDERS)
def test_advice_on_a_file_works_in_each_command_that_reads_it(start):
    own = [message for place, message in MESSAGES if place.startswith(start)]
    assert own
    assert [(c, m) for c in OWN_FOLDERS[start] for m in own if lacking(c, m)] == []


@pytest.mark.parametrize("command", READERS)
def test_the_commands_share_the_reading_options(command):
    assert files.READING.keys() <= {each.name for each in COMMANDS[command].params}


def test_a_foreign_option_is_shown_with_its_command_or_as_a_field():
    said = "'a --where b': pass --quoting none, or --row-numbers instead. Or name --detector."
    assert as_shown("measure", said) == (
        "'a --where b': pass `affectbench ingest --quoting none`, or "
        "`affectbench ingest --row-numbers` instead. Or name --detector."
    )
    assert "pass `quoting: none`, or `row_numbers` instead" in as_shown("run", said)
