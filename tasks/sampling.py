"""Drawing texts, and writing them on a sheet."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ..core.errors import UserError
from ..core.hashing import text_seed
from ..core.labels import NEUTRAL, PLUTCHIK, emotion_name
from ..core.measuring import Drawn, SheetRequest
from ..core.wording import add_labels_command, listed
from ..corpora.sheets.instructions import instructions
from ..corpora.sheets.writing import Sheet, check_name, instructions_file, write_sheet
from ..corpora.table import USUAL_ID_NAMES, USUAL_TEXT_NAMES
from ..db import draws, labels
from ..db.connection import exclusive
from ..db.corpora import Version
from ..db.draws import NewDraw
from ..db.evaluations import Evaluation
from ..db.population import items_at, population_of
from ..jobs import outputs
from ..jobs.corpora import check_is_no_source
from ..jobs.runs import Run
from ..publishing import drawing
from ..publishing.breakdowns import Breakdown
from ..runtime import files
from ..runtime.prefect_runs import task


@task("check the sheet {request.output}")
def check_request(request: SheetRequest, version: Version) -> SheetRequest:
    """Settles the emotions and checks the file, before any detector has run."""
    if request.purpose != "estimate" and request.by:
        raise UserError("--by is for a random sample. Leave it out, or leave out --for.")
    if request.purpose == "estimate" and request.detector:
        raise UserError("A sample for an estimate is drawn at random. Leave out --detector.")
    if request.purpose == "review" and not version.emotions:
        raise UserError(f"{version.corpus} has no labels to review.")
    _check_output(request)
    return request.model_copy(update={"emotions": _emotions(request, version)})


def _emotions(request: SheetRequest, version: Version) -> tuple[str, ...]:
    named = tuple(dict.fromkeys(filter(None, map(emotion_name, request.emotions))))
    if version.single_label and named and {*named} != {*version.emotions}:
        raise UserError(
            f"Each text of {version.corpus} has one of its labels. Leave out --emotions."
        )
    taken = {*USUAL_ID_NAMES, *USUAL_TEXT_NAMES, NEUTRAL} - {*version.emotions}
    if wrong := [name for name in named if name in taken]:
        raise UserError(
            f"'{wrong[0]}' cannot be an emotion's column. A neutral text is a row of 0s."
        )
    earlier = draws.draws_of(version.corpus)
    last = [d for d in earlier if d.purpose == "estimate"][-1:] or earlier[-1:]
    return named or tuple(last[0].emotions if last else version.emotions) or PLUTCHIK


def _check_output(request: SheetRequest) -> None:
    output = files.anchored(request.output)
    check_name(files.destination(output))
    check_is_no_source(output)
    if not request.only_new:
        outputs.check_may_write(output, "sheet")


def _place_for(request: SheetRequest) -> tuple[str, list[int]]:
    """Where the sheet goes, and the draws without any label back whose sheet was written there.

    With `only_new` it takes a name that no file and no such draw has.
    """
    output = files.anchored(request.output)
    unanswered = {key: files.location(sheet) for key, sheet in draws.unanswered_sheets().items()}

    def replaced_at(name: str) -> list[int]:
        return [key for key, place in unanswered.items() if place == files.location(name)]

    if request.only_new:
        output = outputs.first_name(
            output, lambda n: not outputs.is_taken(n) and not replaced_at(n)
        )
    return output, replaced_at(output)


@task("find the disputed texts of {version.corpus}")
def has_enough_disputes(request: SheetRequest, version: Version) -> bool:
    """Whether they fill the sheet, so that no detector has to run."""
    return len(labels.disputed(version.corpus, request.emotions, request.size)) == request.size


@task("draw from {version.corpus}")
def draw_sheet(
    request: SheetRequest,
    version: Version,
    breakdowns: Sequence[Breakdown],
    guide: Evaluation | None,
    run: Run,
) -> Drawn:
    """`guide` holds the predictions by which texts are chosen, if they are not drawn at random."""
    corpus = version.corpus
    with exclusive("draw"):  # For all corpora, since two may be given one output.
        every, (output, replaced) = draws.draws_of(corpus), _place_for(request)
        earlier = [draw for draw in every if not draw.is_replaced and draw.id not in replaced]
        seed = text_seed(corpus) if request.seed is None else request.seed
        random, population = np.random.default_rng([seed, len(every)]), population_of(version)
        if request.purpose == "review":
            choice = drawing.for_review(population, request, guide, random)
        elif request.purpose == "training":
            choice = drawing.for_training(population, request, guide, earlier, random)
        else:
            choice = drawing.at_random(population, request, breakdowns, earlier, random)
        if not choice or not len(choice.rows):
            nothing = f"{corpus} has no {'new ' * request.only_new}text left to draw for {request.purpose}."
            if not request.only_new:
                raise UserError(nothing)
            return Drawn(corpus, [nothing])
        sheet, new = _sheet_and_draw(choice, request, version)
        with draws.storing(new, output, replaced, run.id):
            written = _write(sheet, output)

    for each in written:
        run.summary.add_file(each)
    count = len(choice.rows)
    said = [
        f"Wrote {count:,} texts of {corpus} to {output}, to label for {listed(request.emotions)}."
    ]
    if count < request.size and not request.only_new:
        said.append(f"No more than these were left of the {request.size:,} asked for.")
    if replaced:
        said.append(
            "It takes the place of a sheet from which no label has come back. That one is no longer "
            "awaited, and counts only if a copy of it is added."
        )
    beside = (
        "Label Studio's labelling interface is" if _is_tasks(output) else "The instructions are"
    )
    said += [f"{beside} in {each.name}." for each in written[1:]]
    return Drawn(corpus, [*said, *choice.said, _next_step(output, corpus)], choice.doubted)


def _is_tasks(output: str) -> bool:
    return output.lower().endswith(".json")


def _next_step(output: str, corpus: str) -> str:
    when = "When it is filled"
    if _is_tasks(output):
        when = "When the tasks are done, export the project from Label Studio as JSON. Then"
    return f"{when}: {add_labels_command(output, corpus)}"


def _sheet_and_draw(
    choice: drawing.Choice, request: SheetRequest, version: Version
) -> tuple[Sheet, NewDraw]:
    items, emotions = items_at(version, choice.rows), request.emotions
    has_cells = not _is_tasks(request.output)
    told = instructions(emotions, version.language, version.single_label, has_cells)
    sheet = Sheet(items.select("item_id", "text").rows(), emotions, told, version.language)
    return sheet, choice.draw or NewDraw(
        version.corpus, request.purpose, emotions, items.drop("text")
    )


def _write(sheet: Sheet, output: str) -> list[Path]:
    """Returns the sheet's path, and that of any file with its instructions."""
    path = outputs.write(output, "sheet", partial(write_sheet, sheet=sheet))
    if not (beside := instructions_file(Path(output), sheet)):
        return [path]
    ending, content = beside
    name = output.removesuffix(Path(output).suffix) + ending
    return [path, outputs.write_beside(name, "sheet", content.encode())]
