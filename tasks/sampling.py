"""Drawing texts, and writing them on a sheet."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from ..annotation import assignment as dealing
from ..annotation import sampling
from ..annotation.queries import draws, labels
from ..annotation.queries.draws import Draw, NewDraw, NewSheet
from ..annotation.queries.population import Population, items_at, load_population
from ..annotation.request import USUAL_OVERLAP, SampleRequest
from ..annotation.results import SampleResult
from ..annotation.sampling import Choice
from ..annotation.sheets.files import check_outputs, place_for, sheet_path, write_sheets
from ..annotation.sheets.instructions import instructions
from ..annotation.sheets.messages import add_labels_command
from ..annotation.sheets.records import stored_spellings
from ..annotation.sheets.writing import Sheet
from ..core.errors import UserError
from ..core.hashing import text_seed
from ..core.labels import NEUTRAL, PLUTCHIK, emotion_name
from ..core.wording import format_list
from ..corpora.breakdowns import Breakdown
from ..corpora.queries.versions import CorpusVersion
from ..corpora.table import USUAL_ID_NAMES, USUAL_TEXT_NAMES
from ..db.connection import exclusive
from ..detection.queries.evaluations import Evaluation
from ..runs.decorators import task
from ..runs.run import Run


@task("check the sheet {request.output}")
def check_request(request: SampleRequest, version: CorpusVersion) -> SampleRequest:
    """Settles the emotions and the annotators, and checks the files, before any detector has run."""
    if request.purpose != "estimate" and request.by:
        raise UserError("--by is for a random sample. Leave it out, or leave out --for.")
    if request.purpose in ("estimate", "overlap") and request.detector:
        raise UserError(
            f"A sample for an {request.purpose} is drawn at random. Leave out --detector."
        )
    if request.purpose == "review" and not version.emotions:
        raise UserError(f"{version.corpus} has no labels to review.")
    annotators, overlap = _annotators(request, version)
    settled = {
        "emotions": _emotions(request, version),
        "annotators": annotators,
        "overlap": overlap,
    }
    request = request.model_copy(update=settled)
    check_outputs(request)
    return request


def _emotions(request: SampleRequest, version: CorpusVersion) -> tuple[str, ...]:
    named = tuple(dict.fromkeys(filter(None, map(emotion_name, _split(request.emotions)))))
    if version.single_label and named and {*named} != {*version.emotions}:
        raise UserError(
            f"Each text of {version.corpus} has one of its labels. Leave out --emotions."
        )
    taken = {*USUAL_ID_NAMES, *USUAL_TEXT_NAMES, "annotator", NEUTRAL} - {*version.emotions}
    if wrong := [name for name in named if name in taken]:
        raise UserError(
            f"'{wrong[0]}' cannot be an emotion's column. A neutral text is a row of 0s."
        )
    earlier = draws.draws_of(version.corpus)
    last = [d for d in earlier if d.purpose == "estimate"][-1:] or earlier[-1:]
    return named or tuple(last[0].emotions if last else version.emotions) or PLUTCHIK


def _split(names: Sequence[str]) -> list[str]:
    """In a form or in YAML, several may be written as on the command line."""
    return [name.strip() for each in names for name in re.split("[,;]", each) if name.strip()]


def _annotators(
    request: SampleRequest, version: CorpusVersion
) -> tuple[tuple[str, ...], float | None]:
    """Their names as stored, and the overlap. A top-up is dealt as the last random sample was."""
    earlier = [d for d in draws.draws_of(version.corpus) if d.purpose == "estimate"]
    last = [
        d for d in earlier if d.first_id == earlier[-1].first_id and request.purpose == "estimate"
    ]
    names = _split(request.annotators) or [draw.annotator for draw in last if draw.annotator]
    if wrong := [name for name in names if not name[0].isalnum()]:
        raise UserError(
            f"An annotator's name starts with a letter or a digit, unlike '{wrong[0]}'."
        )
    if request.purpose == "overlap" and not names:
        raise UserError("Say who is to label the overlap, as in --annotators ana,bia.")
    if request.overlap is not None and (len(names) < 2 or request.purpose == "overlap"):
        raise UserError("--overlap is for new texts that are dealt to two or more --annotators.")
    spelled = stored_spellings(names, labels.sheets_of(version.corpus))
    overlaps = [request.overlap, *(draw.overlap for draw in last), USUAL_OVERLAP]
    overlap = next(each for each in overlaps if each is not None) if len(names) > 1 else None
    return tuple(spelled[name] for name in names), overlap


@task("find the disputed texts of {version.corpus}")
def has_enough_disputes(request: SampleRequest, version: CorpusVersion) -> bool:
    """Whether they fill the sheet, so that no detector has to run."""
    return len(labels.disputed(version.corpus, request.emotions, request.size)) == request.size


@task("draw from {version.corpus}")
def draw_sheet(
    request: SampleRequest,
    version: CorpusVersion,
    breakdowns: Sequence[Breakdown],
    guide: Evaluation | None,
    run: Run,
) -> SampleResult:
    """`guide` holds the predictions by which texts are chosen, if they are not drawn at random."""
    corpus = version.corpus
    with exclusive("draw"):  # For all corpora, since two may be given one output.
        every, (output, replaced_at) = draws.draws_of(corpus), place_for(request)
        earlier = draws.standing(every, [key for keys in replaced_at.values() for key in keys])
        seed = text_seed(corpus) if request.seed is None else request.seed
        random = np.random.default_rng([seed, len(every)])
        choice, assignment, dealing_said = _chosen(
            request, load_population(version), breakdowns, guide, earlier, random
        )
        if not assignment:
            nothing = f"{corpus} has no {'new ' * request.only_new}text left to draw for {request.purpose}."
            if not request.only_new:
                raise UserError(nothing)
            return SampleResult(corpus, [nothing])
        made = [
            _sheet(sheet_path(output, name), name, rows, choice, request, version)
            for name, rows in assignment.items()
        ]
        new = NewDraw(
            corpus,
            request,
            [own for own, _ in made],
            [str(each.by) for each in breakdowns],
            choice.raised,
        )
        replaced = [key for sheet in new.sheets for key in replaced_at[sheet.path]]
        with draws.storing(new, replaced, run.id):
            written = write_sheets({own.path: sheet for own, sheet in made}, output)

    for each in written:
        run.summary.add_file(each)
    said = [
        f"Wrote {len(sheet.rows):,} texts of {corpus} to {own.path}, to label for {format_list(request.emotions)}."
        for own, sheet in made
    ]
    if len(choice.rows) < request.size and not request.only_new:
        said.append(f"No more than these were left of the {request.size:,} asked for.")
    if replaced:
        said.append(
            "It takes the place of a sheet from which no label has come back. That one is no longer "
            "awaited, and counts only if a copy of it is added."
        )
    beside = (
        "Label Studio's labelling interface is" if _is_tasks(output) else "The instructions are"
    )
    said += [f"{beside} in {each.name}." for each in written[len(made) :]]
    steps = [_next_step(sheet, corpus) for sheet in new.sheets]
    rows = [record for _, sheet in made for record in sheet.records()]
    return SampleResult(corpus, [*said, *dealing_said, *choice.said, *steps], choice.doubted, rows)


def _chosen(
    request: SampleRequest,
    population: Population,
    breakdowns: Sequence[Breakdown],
    guide: Evaluation | None,
    earlier: Sequence[Draw],
    random: np.random.Generator,
) -> tuple[Choice, dealing.Assignment, list[str]]:
    """The texts, who gets which, and sentences on that. Nobody gets any if none is left."""
    if request.purpose == "overlap":
        assignment, said = dealing.for_overlap(population, request, earlier, random)
        return (
            Choice(np.unique([row for rows in assignment.values() for row in rows]), []),
            assignment,
            said,
        )
    if request.purpose == "review":
        choice = sampling.for_review(population, request, guide, random)
    elif request.purpose == "training":
        choice = sampling.for_training(population, request, guide, earlier, random)
    else:
        choice = sampling.at_random(population, request, breakdowns, earlier, random)
    if not choice or not len(choice.rows):
        return Choice(np.array([]), []), {}, []
    return choice, *dealing.dealt(choice, population, request, earlier, random)


def _is_tasks(output: str) -> bool:
    return output.lower().endswith(".json")


def _next_step(sheet: NewSheet, corpus: str) -> str:
    when = "When it is filled"
    if _is_tasks(sheet.path):
        when = "When the tasks are done, export the project from Label Studio as JSON. Then"
    return f"{when}: {add_labels_command(sheet.path, corpus, sheet.annotator)}"


def _sheet(
    path: str,
    annotator: str | None,
    rows: np.ndarray,
    choice: Choice,
    request: SampleRequest,
    version: CorpusVersion,
) -> tuple[NewSheet, Sheet]:
    """As it is stored, and as it is written."""
    items, emotions = items_at(version, rows), request.emotions
    chances = pl.Series([choice.chances.get(row) for row in rows.tolist()], dtype=pl.Float64)
    told = instructions(emotions, version.language, version.single_label, not _is_tasks(path))
    sheet = Sheet(
        items.select("item_id", "text").rows(), emotions, told, version.language, annotator
    )
    return NewSheet(path, annotator, items.drop("text").with_columns(chance=chances)), sheet
