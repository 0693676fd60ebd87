"""Write the pages in docs/reference from the commands, request models, views and settings.

`make docs` runs this script. The tests fail if a committed page differs from what it would write.
"""

import inspect
import os
import re
import textwrap
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Literal, get_args, get_origin

from pydantic import BaseModel
from pydantic.fields import FieldInfo
from typer.main import get_command

import affectbench
from affectbench.api.predictor import Predictor
from affectbench.cli.main import app, commands_by_section
from affectbench.core.flow_registry import USER_FLOWS
from affectbench.core.requests import Budget, Option, Request
from affectbench.corpora.expected import Expected
from affectbench.corpora.formats.spec import ExportFormat
from affectbench.corpora.spec import CorpusSpec, Dialect, SourceFile
from affectbench.db.connection import query
from affectbench.db.embedded import EmbeddedPostgres
from affectbench.studies.spec import StudySpec
from affectbench.studies.steps import STEP_NAMES, step_model
from affectbench.workspace.settings import Settings

FOLDER = Path(__file__).parent / "reference"
NOTICE = "<!-- Written by docs/generate_reference.py. To change it, edit the source and run `make docs`. -->"
TYPE_NAMES = {
    str: "text",
    Path: "text",
    int: "integer",
    float: "number",
    bool: "true or false",
    list: "list",
    tuple: "list",
    dict: "mapping",
}
METAVARS = {"str": "TEXT", "int": "INTEGER", "float": "NUMBER", "path": "PATH"}
SETTINGS = {
    "home": (
        "The workspace folder, which holds Postgres, Prefect's state, trained models and reports. "
        "Several workspaces can run side by side.",
        "The user's data folder",
    ),
    "database_url": (
        "The URL of your own Postgres database, version 15 or later, to use as the warehouse.",
        "A Postgres server in the workspace",
    ),
    "llm_url": ("The address of an OpenAI-compatible server, for LLMs that name no `url`.", ""),
    "llm_api_key": ("The key of that server. It is sent to no other address.", ""),
    "store": (
        "The file store: a folder or an fsspec URL that all machines can reach. For `s3://`, "
        "install `affectbench[s3]` and set the `AWS_` variables.",
        "A folder in the workspace",
    ),
    "prefect_url": ("The address of a Prefect server to use.", "The workspace's own server"),
    "prefect_password": ("The password of the Prefect server.", "Generated for the workspace"),
    "prefect_database_url": (
        "For `affectbench server`: a separate Postgres database for Prefect's state. "
        "It starts empty: earlier state is not copied into it.",
        "SQLite in the workspace",
    ),
    "annotation_url": (
        "The address at which annotators reach `affectbench annotation-server`. Their links begin with it.",
        "The workspace's own server, on loopback",
    ),
    "pool": ("The work pool of a run. Workers set it, so leave it unset.", ""),
    "vllm": ("The path of the `vllm` program.", "The one that `make vllm` installs"),
    "commercial": (
        "1 [refuses](../guides/use-commercially.md) the corpora and detectors that are not for "
        "commercial use.",
        "0",
    ),
    "vectors_gb": (
        "The most disk space, in GB, for cached embeddings. 0 turns the cache off.",
        f"{Settings.model_fields['vectors_gb'].default}",
    ),
    "corpus_dir": (
        "The folder into which built-in corpora are downloaded. It may be read-only.",
        "A folder in the user's cache folder",
    ),
}
"""The meaning and the default of each field of `Settings`."""


def commands_page() -> Iterator[str]:
    """Describe every command, under the headings of `affectbench --help`."""
    yield "# Commands"
    yield (
        "This page lists every command with its options, as `affectbench COMMAND --help` does. "
        "`affectbench --version` prints the version. The [glossary](../concepts.md#glossary) "
        "defines the terms."
    )
    root = get_command(app)
    for section, names in commands_by_section().items():
        yield f"## {section}"
        for name in names:
            yield from describe_command(name, root.get_command(None, name))


def describe_command(name: str, command: Any) -> Iterator[str]:
    """Describe a command and then each of its subcommands."""
    yield f"### `{name}`"
    yield escape(command.help)
    context = command.context_class(command)
    parameters = [each for each in command.params if not each.hidden]
    arguments = [each for each in parameters if each.param_type_name == "argument"]
    options = [each for each in parameters if each.param_type_name == "option"]
    subcommands = getattr(command, "commands", {})
    if not subcommands:
        usage = ["affectbench", name, *map(argument_usage, arguments)]
        yield code_block(" ".join([*usage, "[OPTIONS]"] if options else usage))
    if parameters:
        rows = [parameter_row(each, context) for each in (*arguments, *options)]
        yield table(["Argument or option", "Meaning"], rows)
    for subcommand_name, subcommand in subcommands.items():
        yield from describe_command(f"{name} {subcommand_name}", subcommand)


def argument_usage(argument: Any) -> str:
    """Spell a positional argument for a usage line."""
    name = (argument.metavar or argument.name).upper()
    if argument.nargs == -1:
        name += "..."
    return name if argument.required else f"[{name}]"


def parameter_row(parameter: Any, context: Any) -> list[str]:
    """Return a parameter's spelling and its help, with its choices moved into the help."""
    spelling, _ = parameter.get_help_record(context)
    choices = re.search(r"<(.*\|.*)>", spelling)
    if parameter.param_type_name == "argument":
        spelling = argument_usage(parameter)
    else:
        spelling = re.sub(r"<.*\|.*>", "CHOICE", spelling)
        spelling = re.sub(r"<(\w+).*>", lambda match: METAVARS.get(match[1], match[1]), spelling)
    sentences = [escape(parameter.help or "")]
    if choices:
        sentences.append(f"Choices: {', '.join(map(code, choices[1].split('|')))}.")
    if parameter.required:
        sentences.append("Required.")
    elif parameter.default:
        sentences.append(f"Default: {code(parameter.default)}.")
    # Markdown dialects disagree on how to write a bar in a table's code.
    return [code(spelling.replace("|", "/")), " ".join(filter(None, sentences))]


def python_page() -> Iterator[str]:
    """Describe the names that `import affectbench` offers."""
    yield "# Python functions"
    yield (
        "This page lists the names that `import affectbench` offers. For examples, see "
        "[Work in Python](../guides/use-python.md). A function that corresponds to a command takes "
        "the command's options as keyword arguments."
    )
    requests = {entry.function_name: entry.request_model() for entry in USER_FLOWS.values()}
    for name in affectbench.__all__:
        yield from describe_python_object(name, getattr(affectbench, name), requests.get(name))
        if name == "load":
            yield from describe_python_object("Predictor.predict", Predictor.predict, None)


def describe_python_object(name: str, value: Any, request: type[Request] | None) -> Iterator[str]:
    """Describe a function or a class by its signature, its docstring and any request's options."""
    yield f"## `{name}`"
    if not inspect.isclass(value):
        yield code_block(name + plain_signature(value))
    docstring = inspect.getdoc(value) or ""
    introduction, *sections = re.split(r"(?m)^(Args|Returns|Raises|Options):\n", docstring)
    yield from map(escape, introduction.strip().split("\n\n"))
    for heading, body in zip(sections[::2], sections[1::2], strict=True):
        if heading == "Args":
            entries = re.findall(r"(?m)^([\w*]+): (.*(?:\n .*)*)", textwrap.dedent(body))
            yield table(["Argument", "Meaning"], [[code(n), escape(text)] for n, text in entries])
        elif heading != "Options":
            yield f"{heading}: {escape(body)}"
    if request:
        options = request.options()
        if "source" in inspect.signature(value).parameters:
            options = without(options, "corpus")  # `source` takes its place.
        yield options_table(without(options, "file"), "Argument")


def plain_signature(function: Callable[..., Any]) -> str:
    """Return a function's parameters and defaults, without `self` and without annotations."""
    parameters = [
        parameter.replace(annotation=inspect.Parameter.empty)
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    return str(inspect.Signature(parameters))


def studies_page() -> Iterator[str]:
    """Describe a study's YAML file and each kind of step."""
    yield "# Study files"
    yield (
        "A study is a YAML file with a list of steps. [Run a study](../guides/run-studies.md) has "
        "examples. A study may also start from another one with `extends: NAME`."
    )
    yield "## Fields of a study"
    yield options_table(without(fields_of(StudySpec), "name"), "Field")
    yield "`name` is the study's name. By default it is the file's name."
    yield "## Steps"
    yield (
        "Each step has the field `step`, which holds one of the names below, and the fields in that "
        "step's table. A budget belongs to the whole study, so no step takes one."
    )
    for name in STEP_NAMES:
        model = step_model(name)
        yield f"### `{name}`"
        yield escape(model.__doc__ or USER_FLOWS[name].summary)
        yield options_table(without(model.options(), "step", *Budget.model_fields), "Field")


def corpus_files_page() -> Iterator[str]:
    """Describe the YAML files that say how to read a corpus and a platform's export."""
    yield "# Corpus and format files"
    yield "## Fields of a corpus spec"
    yield (
        "A [corpus spec](../guides/import-texts.md#save-the-options-in-a-spec-file) is a YAML file "
        "that says how to read a corpus. It needs `language` and either `files`, a list of paths, "
        "or `query`. Its `name` is by default the name of the YAML file. These fields are optional:"
    )
    described_above = ("name", "language", "files")
    internal = ("named_after", "is_frame")
    yield options_table(without(fields_of(CorpusSpec), *described_above, *internal), "Field")
    yield "## Fields of `expect`"
    yield "[Validate a corpus](../guides/validate-a-corpus.md) has an example."
    yield options_table(fields_of(Expected), "Field")
    yield "## Fields of an entry in `files`"
    yield (
        "An entry may be a mapping instead of a path. It then takes the fields below, and its own "
        f"{', '.join(map(code, Dialect.model_fields))}."
    )
    yield options_table(without(fields_of(SourceFile), *Dialect.model_fields), "Field")
    yield "## Fields of an export format"
    yield (
        "An [export format](../guides/import-platform-exports.md#describe-another-format) is a YAML "
        "file that says where a platform's export keeps its texts."
    )
    yield options_table(without(fields_of(ExportFormat), "name", "is_chosen"), "Field")


def settings_page() -> Iterator[str]:
    """Describe the environment variables. A setting without an entry in `SETTINGS` is an error."""
    yield "# Settings"
    yield "Settings are environment variables. None of them is needed on a single machine."
    rows = [
        [code(f"AFFECTBENCH_{name.upper()}"), *SETTINGS[name]] for name in Settings.model_fields
    ]
    rows.append(
        [
            "`AFFECTBENCH_SPACY_PT`, `AFFECTBENCH_SPACY_EN`",
            "The name or the folder of the spaCy pipeline for Portuguese and for English. "
            "Other languages follow the same pattern.",
            "`pt_core_news_lg`, `en_core_web_lg`",
        ]
    )
    yield table(["Variable", "Meaning", "Default"], rows)


def views_page() -> Iterator[str]:
    """Describe the views and their columns, as Postgres has them in the current workspace."""
    yield "# SQL views"
    yield (
        "This page lists every view with its columns. [Query the results with SQL]"
        "(../guides/query-with-sql.md) groups them by topic and has example queries. "
        '"Paper A" and "paper B" are [the two published studies](../concepts.md#the-two-papers) '
        "whose protocols affectbench follows."
    )
    views = query("""
        SELECT name, obj_description(('public.' || name)::regclass, 'pg_class')
        FROM store.installed_views WHERE schema = 'public'
    """)
    columns = query("SELECT view_name, column_name, type, meaning FROM view_columns")
    for view, description in sorted(map(tuple, views)):
        yield f"## `{view}`"
        yield escape(description)
        rows = [
            [code(column), sql_type, escape(meaning)]
            for view_name, column, sql_type, meaning in columns
            if view_name == view
        ]
        yield table(["Column", "Type", "Meaning"], rows)


def fields_of(model: type[BaseModel]) -> dict[str, Option]:
    """Return the fields of a model that is not a request, in the form of a request's options."""
    return {name: Option(field) for name, field in model.model_fields.items()}


def without(options: dict[str, Option], *names: str) -> dict[str, Option]:
    """Return the options other than the named ones."""
    return {name: option for name, option in options.items() if name not in names}


def options_table(options: dict[str, Option], first_heading: str) -> str:
    """Tabulate options by the names that they have in Python and in YAML."""
    rows = [
        [code(name), describe_types(option), describe_default(option.field), escape(option.help)]
        for name, option in options.items()
    ]
    return table([first_heading, "Type", "Default", "Meaning"], rows)


def describe_types(option: Option) -> str:
    """Name the types or the literal values that an option accepts."""
    names = []
    for each in option.types:
        origin = get_origin(each) or each
        if origin is Literal:
            names.append(", ".join(map(code, get_args(each))))
        elif issubclass(origin, BaseModel):
            names.append("mapping")
        else:
            names.append(TYPE_NAMES[origin])
    return " or ".join(dict.fromkeys(names))


def describe_default(field: FieldInfo) -> str:
    """Show a field's default, or nothing if the default is empty."""
    default = field.default
    if field.is_required():
        return "Required"
    if isinstance(default, bool):
        return str(default).lower()
    if isinstance(default, tuple):
        return ", ".join(map(code, default))
    if default in (None, "", {}) or isinstance(default, BaseModel):
        return ""
    return code(default)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """Return a Markdown table."""
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in lines)


def code(value: object) -> str:
    """Return a value as inline code."""
    return f"`{value}`"


def code_block(line: str) -> str:
    """Return a line as a block of code that the tests do not run."""
    return f"```text\n{line}\n```"


def escape(text: str) -> str:
    """Put a help text on one line, and keep Markdown from reading its symbols as markup."""
    parts = " ".join(text.split()).split("`")
    outside_code = parts[::2]
    parts[::2] = [re.sub(r"([*|\\])", r"\\\1", part).replace("<", "&lt;") for part in outside_code]
    return "`".join(parts)


PAGES = {
    "commands.md": commands_page,
    "python.md": python_page,
    "studies.md": studies_page,
    "corpus-files.md": corpus_files_page,
    "settings.md": settings_page,
    "views.md": views_page,
}


def render(page: str) -> str:
    """Return the Markdown of one of `PAGES`. Only views.md needs a warehouse."""
    return "\n\n".join([NOTICE, *PAGES[page]()]) + "\n"


def main() -> None:
    """Write all pages, reading the views from a temporary workspace."""
    # The user's warehouse must not be upgraded for this, and its columns may be in another order.
    os.environ.pop("AFFECTBENCH_DATABASE_URL", None)
    with TemporaryDirectory() as folder:
        os.environ["AFFECTBENCH_HOME"] = folder
        try:
            for page in PAGES:
                (FOLDER / page).write_text(render(page), encoding="utf-8")
        finally:
            EmbeddedPostgres(Settings()).stop()


if __name__ == "__main__":
    main()
