"""The Data Docs of a run: one page in the store, with a section for each suite that it ran.

Great Expectations' renderer words the results. Its own HTML view is not used, because that loads
scripts from other sites and shows users' values unescaped.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from string import Template
from typing import Any
from uuid import UUID

from ..workspace import files, store
from .suite import Check

_MAX_CELL_CHARACTERS = 500


def add_section(run_id: UUID, section: str) -> None:
    """Append a section to a run's page. A run validates one suite at a time."""
    name = files.data_docs_page(run_id)
    start = store.read(name) if store.is_file(name) else _macros().head().encode()
    store.write(name, start + section.encode())


def render_section(title: str, results: Sequence[Any], checks: Sequence[Check]) -> str:
    """Return the HTML of a suite's Great Expectations results, and of its failing rows."""
    from great_expectations.render.renderer import ValidationResultsColumnSectionRenderer

    tables = {}
    by_column: dict[str, list[Any]] = {}
    for result in results:
        by_column.setdefault(result.expectation_config.kwargs.get("column", ""), []).append(result)
    for column, of_column in by_column.items():
        section: Any = ValidationResultsColumnSectionRenderer().render(of_column).to_json_dict()
        tables[column] = [list(map(_flatten, row)) for row in section["content_blocks"][1]["table"]]
    return str(_macros().section(title, tables, checks))


def _flatten(content: Any) -> str:
    """Return a rendered block as plain text. Its tables are left out, as the sample rows say more."""
    if isinstance(content, list):
        return " ".join(filter(None, map(_flatten, content)))
    if not isinstance(content, dict):
        return str(content)
    if "bullet_list" in content:
        return _flatten(content["bullet_list"])
    sentence = content.get("string_template")
    if not sentence:
        return ""
    values = sentence.get("params") or {}
    if "markdown_status_icon" in values:
        return values["markdown_status_icon"]
    return Template(sentence["template"]).safe_substitute(values).strip()[:_MAX_CELL_CHARACTERS]


@cache
def _macros() -> Any:
    from jinja2 import Environment, FileSystemLoader

    templates = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True)
    return templates.get_template("data_docs.html.jinja").module
