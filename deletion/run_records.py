"""The records of runs in which deleted texts would live on."""

from collections.abc import Iterator
from typing import Any

from ..workspace import files
from .quotations import Quotes


def runs_quoting(
    records: dict[str, dict[str, Any]], quotes: Quotes, names: set[str], paths: list[str]
) -> set[str]:
    """Also those that were given one of these corpora, or that name one of their files: a message
    about a bad row may quote any of its cells.
    """
    places = {path.removeprefix(files.SCHEME) for path in paths}
    found = set()
    for run_id, record in records.items():
        given = list(_strings(record["parameters"]))
        content = "\n".join([*given, *record["said"]])
        if (
            names.intersection(given)
            or any(place in content for place in places)
            or quotes.are_in_message(content)
        ):
            found.add(run_id)
    return found


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)
