"""Reading the fields of the researcher's forms."""

from typing import Any
from uuid import UUID

from starlette.datastructures import QueryParams

from ...core.errors import UserError
from ...corpora.queries.versions import CorpusVersion, current_version


def stored_version(name: str | None) -> CorpusVersion:
    """Return the current version of the corpus that a field names."""
    version = current_version((name or "").replace("\0", ""))
    if not version:
        raise UserError(f"There is no corpus '{name or ''}'. It may have been renamed or deleted.")
    return version


def filled(form: QueryParams, *names: str) -> dict[str, Any]:
    """Return those of these fields that are not blank, as options of a request."""
    return {name: form[name].strip() for name in names if form.get(name, "").strip()}


def selected(form: QueryParams, name: str) -> list[str]:
    """Return the values of a repeated field that are not blank."""
    return [value for value in form.getlist(name) if value]


def lines(form: QueryParams, name: str) -> list[str]:
    """Return the lines of a field that are not blank."""
    return [line.strip() for line in form.get(name, "").splitlines() if line.strip()]


def whole_number(value: str | None, least: int = 0, most: int = 2**31 - 1) -> int:
    """Return a field's value as a number within these limits."""
    if not value or not value.isdecimal() or len(value) > 10 or not least <= int(value) <= most:
        raise UserError(f"Give a whole number from {least:,} to {most:,}.")
    return int(value)


def run_id(value: str | None) -> UUID:
    """Return a field's value as the id of a run."""
    try:
        return UUID(value or "")
    except ValueError:
        raise UserError("That is not the id of a run.") from None
