"""The files of a draw: a sheet for each annotator, and their instructions."""

from functools import partial
from pathlib import Path, PurePosixPath

from ...core.errors import UserError
from ...core.labels import normalize_name
from ...core.wording import slug
from ...corpora.references import check_is_no_source
from ...runs import outputs
from ...workspace import files
from ..queries import draws
from ..request import SampleRequest
from .writing import Sheet, check_name, instructions_file, write_sheet


def sheet_path(output: str, annotator: str | None) -> str:
    """For sheet.csv and the annotator A, sheet-A.csv."""
    if not annotator:
        return output
    suffix, name = PurePosixPath(output).suffix, slug(annotator)
    return f"{output.removesuffix(suffix)}-{name}{suffix}"


def _sheet_paths(output: str, request: SampleRequest) -> list[str]:
    return [sheet_path(output, name) for name in request.annotators or [None]]


def check_outputs(request: SampleRequest) -> None:
    paths = _sheet_paths(files.absolute_reference(request.output), request)
    if len(set(map(normalize_name, paths))) < len(paths):
        raise UserError(
            "Two of the annotators would get one file. Give them names that differ more."
        )
    for path in paths:
        check_name(files.destination(path))
        check_is_no_source(path)
        if not request.only_new:
            outputs.check_may_write(path, "sheet")


def place_for(request: SampleRequest) -> tuple[str, dict[str, list[int]]]:
    """The output to use and, for each sheet's path, the draws without any label back that went there.

    With `only_new` it is numbered until no file and no such draw has one of those paths.
    """
    output = files.absolute_reference(request.output)
    unanswered = {key: files.location(sheet) for key, sheet in draws.unanswered_sheets().items()}

    def replaced_at(path: str) -> list[int]:
        location = files.location(path)
        return [key for key, place in unanswered.items() if place == location]

    def is_free(name: str) -> bool:
        return not any(outputs.is_taken(p) or replaced_at(p) for p in _sheet_paths(name, request))

    output = outputs.first_name(output, is_free) if request.only_new else output
    return output, {path: replaced_at(path) for path in _sheet_paths(output, request)}


def write_sheets(sheets: dict[str, Sheet], output: str) -> list[Path]:
    """Returns the sheets' paths and then, for a format without room for them, that of the instructions."""
    for path in sheets:  # So that a draw is not left with some of its sheets.
        outputs.check_may_write(path, "sheet")
    written = [
        outputs.write(path, "sheet", partial(write_sheet, sheet=sheet))
        for path, sheet in sheets.items()
    ]
    if beside := instructions_file(Path(output), next(iter(sheets.values()))):
        ending, content = beside
        name = output.removesuffix(Path(output).suffix) + ending
        written.append(outputs.write_beside(name, "sheet", content.encode()))
    return written
