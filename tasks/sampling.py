"""Drawing texts, and writing them on a sheet."""

import shlex
from collections.abc import Sequence
from pathlib import PurePosixPath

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
from ..db.population import found_by, items_at, population_of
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
    corpus, emotions, size = version.corpus, request.emotions, request.size
    with exclusive(f"draw {corpus}"):
        population = population_of(version)
        seed = text_seed(corpus) if request.seed is None else request.seed
        random = np.random.default_rng([seed, len(draws.draws_of(corpus))])
        new, doubted = None, []
        if request.purpose == "estimate":
            made = drawing.at_random(
                population, emotions, breakdowns, size, request.only_new, random
            )
            new, rows, said = made or (None, np.array([], int), [])
        elif request.purpose == "training":
            found = guide and found_by(guide, emotions)
            rows = drawing.for_training(population, emotions, found, size, random)
            how = f"those that {guide.detector} is least sure of" if guide else "a first mixed lot"
            said = [f"They are {how}. Their labels teach detectors, and correct no share."]
        else:
            assert guide
            doubted = labels.doubted(corpus, guide.detector, emotions, size)
            rows = random.permutation(drawing.rows_of(population, [row.text_id for row in doubted]))
            said = [
                f"They have the labels that {guide.detector} doubts most, which the sheet hides."
            ]
        if not len(rows):
            nothing = f"{corpus} has no {'new ' * request.only_new}text left to draw for {request.purpose}."
            if not request.only_new:
                raise UserError(nothing)
            return Drawn(corpus, [nothing])

        items = items_at(version, rows)
        new = new or NewDraw(corpus, request.purpose, emotions, items.drop("text"))
        told = instructions(emotions, version.language, version.single_label)
        sheet, path = (
            Sheet(items.select("item_id", "text").rows(), emotions, told),
            files.destination(request.output),
        )
        with draws.storing(new, request.output, run.id), files.output(request.output) as written:
            written += write_sheet(path, sheet)
            new.digest = file_digest(path)
    for each in written:
        run.summary.add_file(each)
    beside = (
        "Label Studio's labelling interface is"
        if path.suffix == ".json"
        else "The instructions are"
    )
    command = f"affectbench add-labels {shlex.quote(request.output)} --corpus {shlex.quote(corpus)}"
    said = [
        f"Wrote {len(items):,} texts of {corpus} to {request.output}, to label for {listed(emotions)}.",
        *[f"No more than these were left of the {size:,} asked for."] * (len(items) < size),
        *(f"{beside} in {each.name}." for each in written[1:]),
        *said,
        f"When it is filled: `{command}`",
    ]
    shown = ("item_id", "emotion", "present", "score", "text")
    return Drawn(corpus, said, [{name: getattr(row, name) for name in shown} for row in doubted])
