"""The files and the records of runs in which deleted texts would live on."""

from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

from ..core.quotes import Quotes
from ..core.reports import CHECKSUMS, EXPORT_NAME, EXPORTS, HEAD_BYTES, PAGE_SUFFIXES, is_our_page
from ..corpora.contents import contents
from ..runtime import files, store


def stored_files(references: Iterable[str]) -> set[str]:
    """The names of those that are in the store."""
    root = f"{files.root()}/"
    named = (
        files.SCHEME + each.removeprefix(root) if each.startswith(root) else each
        for each in references
    )
    names = filter(None, map(files.name_in_store, named))
    return {
        each.removeprefix("files/") for name in names for each in store.matching(f"files/{name}")
    }


def reports_in_store() -> set[str]:
    """With frames. They show scores, words and texts in too many forms to search, and can be made again."""
    return {name for name in store.sizes_under("files") if _is_of_a_report(PurePosixPath(name))}


def _is_of_a_report(path: PurePosixPath) -> bool:
    if path.parent.name == EXPORTS and (path.name == CHECKSUMS or EXPORT_NAME.fullmatch(path.name)):
        return True
    if path.suffix.lower() in PAGE_SUFFIXES and (file := store.opened(f"files/{path}")):
        with file:
            return is_our_page(file.read(HEAD_BYTES))
    return path.suffix == ".graphml"


def files_quoting(quotes: Quotes, besides: set[str]) -> dict[str, bool | None]:
    """For each other file of the store, whether it holds a text. None if it cannot be read."""
    return {
        name: _holds(name, quotes)
        for name in store.sizes_under("files")
        if not besides & set(map(str, (name, *PurePosixPath(name).parents)))
    }


def _holds(name: str, quotes: Quotes) -> bool | None:
    if not (file := store.opened(f"files/{name}")):
        return False
    try:
        with file:
            return any(map(quotes.are_in_data, contents(file, name)))
    except Exception:  # Each format's library has errors of its own.
        return None


def runs_quoting(
    records: dict[str, dict[str, Any]], quotes: Quotes, names: set[str], paths: list[str]
) -> set[str]:
    """Also those that were given one of these corpora, or that name one of their files: a message
    about a bad row may quote any of its cells."""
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
