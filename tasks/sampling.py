"""Drawing texts, and writing them on a sheet."""

import shlex
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import numpy as np

from ..core.errors import UserError
from ..core.hashing import file_digest, text_seed
from ..core.labels import NEUTRAL, PLUTCHIK, emotion_name
from ..core.measuring import Drawn, SheetRequest
from ..core.wording import listed
from ..corpora.sheets.instructions import instructions
from ..corpora.sheets.writing import Sheet, check_name, write_sheet
from ..corpora.sources import files_at
from ..corpora.table import USUAL_ID_NAMES, USUAL_TEXT_NAMES
from ..db import draws, labels
from ..db.connection import exclusive
from ..db.corpora import Version
from ..db.draws import NewDraw
from ..db.evaluations import Evaluation
from ..db.population import items_at, population_of
from ..jobs.corpora import check_is_no_source
from ..jobs.runs import Run
from ..publishing import drawing
from ..publishing.breakdowns import Breakdown
from ..runtime import files
from ..runtime.prefect_runs import task


@task("check the sheet {request.output}")
def check_request(request: SheetRequest, version: Version) -> SheetRequest:
    """Settles the emotions and the file, before any detector has run."""
    if request.purpose != "estimate" and request.by:
        raise UserError("--by is for a random sample. Leave it out, or leave out --for.")
    if request.purpose == "estimate" and request.detector:
        raise UserError("A sample for an estimate is drawn at random. Leave out --detector.")
    if request.purpose == "review" and not version.labelled_texts:
        raise UserError(f"{version.corpus} has no labels to review.")
    settled = {"emotions": _emotions(request, version), "output": _free_name(request)}
    return request.model_copy(update=settled)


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


def _free_name(request: SheetRequest) -> str:
    """A sheet that is there may be in someone's hands."""
    output = wanted = files.anchored(request.output)
    check_name(files.destination(wanted))
    check_is_no_source(wanted)
    number, suffix = 1, PurePosixPath(wanted).suffix
    while there := [path for path in files_at(output) if path == files.destination(output)]:
        if not request.only_new:
            if labels.holds_nothing_new(file_digest(there[0])):
                break
            raise UserError(
                f"{request.output} exists, and may hold labels that were never added.\n"
                "Give the new sheet another name."
            )
        number += 1
        output = f"{wanted.removesuffix(suffix)}-{number}{suffix}"
    return output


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
    with exclusive(f"draw {corpus}"):
        earlier = draws.draws_of(corpus)
        seed = text_seed(corpus) if request.seed is None else request.seed
        random, population = np.random.default_rng([seed, len(earlier)]), population_of(version)
        if guide and request.purpose == "review":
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
        sheet, *beside = written = _write(choice, request, version, run)

    for each in written:
        run.summary.add_file(each)
    count, output = len(choice.rows), request.output
    said = [
        f"Wrote {count:,} texts of {corpus} to {output}, to label for {listed(request.emotions)}."
    ]
    if count < request.size and not request.only_new:
        said.append(f"No more than these were left of the {request.size:,} asked for.")
    if any(draw.sheet == output and draw.is_awaited for draw in earlier):
        said.append(
            "It replaces a sheet with other texts, which count only if a copy of it comes back."
        )
    kind = "Label Studio's labelling interface is" if _is_tasks(sheet) else "The instructions are"
    said += [f"{kind} in {each.name}." for each in beside]
    command = f"affectbench add-labels {shlex.quote(output)} --corpus {shlex.quote(corpus)}"
    return Drawn(corpus, [*said, *choice.said, f"When it is filled: `{command}`"], choice.doubted)


def _is_tasks(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _write(choice: drawing.Choice, request: SheetRequest, version: Version, run: Run) -> list[Path]:
    items, path = items_at(version, choice.rows), files.destination(request.output)
    new = choice.draw or NewDraw(
        version.corpus, request.purpose, request.emotions, items.drop("text")
    )
    told = instructions(
        request.emotions, version.language, version.single_label, not _is_tasks(path)
    )
    with draws.storing(new, request.output, run.id), files.output(request.output) as written:
        written += write_sheet(
            path, Sheet(items.select("item_id", "text").rows(), request.emotions, told)
        )
        new.digest = file_digest(path)
    return written
