"""The files of a draw: a sheet for each annotator, and their instructions."""

from functools import partial
from pathlib import Path, PurePosixPath

from ...core.errors import UserError
from ...core.labels import normalize_name
from ...core.wording import slug
from ...corpora.references import check_not_a_source
from ...runs import outputs
from ...workspace import files
from ..queries import draws
from ..request import SampleRequest
from .writing import BlankSheet, check_suffix, instructions_file, write_sheet


def sheet_path(output: str, annotator: str | None) -> str:
    """Return the path of an annotator's sheet: sheet-ana.csv for the output sheet.csv."""
    if not annotator:
        return output
    suffix = PurePosixPath(output).suffix
    return f"{output.removesuffix(suffix)}-{slug(annotator)}{suffix}"


def _sheet_paths(output: str, request: SampleRequest) -> list[str]:
    return [sheet_path(output, annotator) for annotator in request.annotators or [None]]


def check_sheet_paths(request: SampleRequest) -> None:
    """Refuse paths that coincide, have an unknown format, or hold a file of the user's."""
    paths = _sheet_paths(files.absolute_reference(request.output), request)
    if len(set(map(normalize_name, paths))) < len(paths):
        raise UserError(
            "Two of the annotators would get one file. Give them names that differ more."
        )
    for path in paths:
        check_suffix(files.destination(path))
        check_not_a_source(path)
        if not request.only_new:
            outputs.check_may_write(path, "sheet")


def choose_output(request: SampleRequest) -> str:
    """Return the request's output as an absolute reference.

    With `only_new`, it is numbered until none of its sheets would replace a file or an unanswered
    draw. Such a draw's file may be missing because it is with its annotator.
    """
    output = files.absolute_reference(request.output)
    if not request.only_new:
        return output
    unanswered = _unanswered_draws_by_location()

    def is_free(candidate: str) -> bool:
        paths = _sheet_paths(candidate, request)
        return not any(
            outputs.is_taken(path) or files.location(path) in unanswered for path in paths
        )

    return outputs.first_usable_name(output, is_free)


def unanswered_draws_by_path(output: str, request: SampleRequest) -> dict[str, list[int]]:
    """Map the path of each sheet to the ids of the draws written there that have no label back."""
    unanswered = _unanswered_draws_by_location()
    paths = _sheet_paths(output, request)
    return {path: unanswered.get(files.location(path), []) for path in paths}


def _unanswered_draws_by_location() -> dict[str, list[int]]:
    ids_by_location: dict[str, list[int]] = {}
    for draw_id, path in draws.unanswered_sheet_paths().items():
        ids_by_location.setdefault(files.location(path), []).append(draw_id)
    return ids_by_location


def write_sheets(sheets: dict[str, BlankSheet], output: str) -> list[Path]:
    """Write each sheet to its path, and a file of instructions if the format has no room for them.

    Returns:
        The sheets' paths on this machine, followed by that of the instructions, if any.
    """
    for path in sheets:  # All are checked first, so that a draw is not left with only some.
        outputs.check_may_write(path, "sheet")
    written = [
        outputs.write(path, "sheet", partial(write_sheet, sheet=sheet))
        for path, sheet in sheets.items()
    ]
    first_sheet = next(iter(sheets.values()))
    instructions = instructions_file(Path(output), first_sheet)
    if instructions:
        suffix, content = instructions
        path = output.removesuffix(Path(output).suffix) + suffix
        written.append(outputs.write_or_number(path, "sheet", content.encode()))
    return written
