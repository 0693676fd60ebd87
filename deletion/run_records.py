"""Finding the records of runs that may contain deleted texts."""

from collections.abc import Iterator
from typing import Any

from ..validation.gates import SAMPLES_HEADING
from ..workspace import files
from .quotations import QuoteFinder


def runs_with_texts(
    records: dict[str, dict[str, Any]], quotes: QuoteFinder, corpora: set[str], paths: list[str]
) -> set[str]:
    """Return the ids of the runs that quote a text, were given a corpus, or name one of its files.

    The last two count because a message about a bad row may quote any of its cells. So does any
    run that shows the rows which failed a validation.

    Args:
        records: Each run's parameters and messages, by its id.
        quotes: Finds the deleted texts.
        corpora: The names of the corpora that are deleted whole.
        paths: The files that the affected corpora were read from.
    """
    file_names = {path.removeprefix(files.SCHEME) for path in paths}
    run_ids = set()
    for run_id, record in records.items():
        parameters = list(_nested_strings(record["parameters"]))
        content = "\n".join([*parameters, *record["messages"]])
        if (
            corpora.intersection(parameters)
            or any(name in content for name in file_names)
            or SAMPLES_HEADING in content
            or quotes.found_in_message(content)
        ):
            run_ids.add(run_id)
    return run_ids


def _nested_strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict):
        yield from _nested_strings(list(value.values()))
    elif isinstance(value, list):
        for item in value:
            yield from _nested_strings(item)
