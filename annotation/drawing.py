"""The steps of `sample`: select texts, assign them, and store the draw with its sheets."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import polars as pl

from ..core.errors import UserError
from ..core.hashing import text_seed
from ..core.wording import format_list
from ..corpora.breakdowns import Breakdown
from ..corpora.queries.versions import CorpusVersion
from ..db.connection import advisory_lock
from ..detection.queries.evaluations import Evaluation
from ..runs.run import Run
from .assignment import Assignment, assign_overlap, assign_texts
from .queries import draws
from .queries.draws import Draw, NewRound, NewSheet
from .queries.population import Population, items_at, load_population
from .random_sampling import select_at_random, select_from_parts
from .request import SampleRequest
from .results import SampleResult
from .sample_options import resolve_request
from .selection import Selection
from .sheets.files import choose_output, sheet_path, unanswered_draws_by_path, write_sheets
from .sheets.instructions import build_instructions
from .sheets.messages import add_labels_command
from .sheets.writing import BlankSheet, is_label_studio_path
from .targeted_sampling import select_for_review, select_for_training


def draw_sheets(
    request: SampleRequest,
    version: CorpusVersion,
    breakdowns: Sequence[Breakdown],
    guide: Evaluation | None,
    run: Run,
) -> SampleResult:
    """Draw texts, store the draw, and write a sheet for each annotator.

    A sheet that is written over one from which no label has come back replaces that draw.

    Args:
        request: The request, as `resolve_request` returns it.
        version: The corpus version to draw from.
        breakdowns: The groups that a random sample is stratified by.
        guide: The predictions by which texts are selected for training or for a review.
        run: The flow run, whose summary lists the files.
    """
    corpus = version.corpus
    with advisory_lock("draw"):  # One lock for all corpora, since two may be given the same output.
        all_draws = draws.load_draws(corpus)
        output = choose_output(request)
        overwritten_draws = unanswered_draws_by_path(output, request)
        overwritten_ids = [draw_id for ids in overwritten_draws.values() for draw_id in ids]
        earlier_draws = draws.without_replaced(all_draws, overwritten_ids)
        earlier_ids = {draw.id for draw in earlier_draws}
        separate = [draw for draw in all_draws if draw.id not in earlier_ids]

        seed = text_seed(corpus) if request.seed is None else request.seed
        random = np.random.default_rng([seed, len(all_draws)])  # Each round gets its own stream.
        selection, assignment = _select_and_assign(
            request, load_population(version), breakdowns, guide, earlier_draws, separate, random
        )
        if not assignment.rows_by_annotator:
            return _report_nothing_left(request, corpus)

        records, sheets = _build_sheets(output, selection, assignment, request, version)
        strata = [str(breakdown.by) for breakdown in breakdowns]
        new_draw = NewRound(corpus, request, records, strata, selection.probability_increases)
        # An annotator who gets no text keeps the old sheet, so its draw is not replaced.
        replaced_ids = [draw_id for path in sheets for draw_id in overwritten_draws[path]]
        with draws.storing_round(new_draw, replaced_ids, run.id):
            written = write_sheets(sheets, output)

    for path in written:
        run.summary.add_file(path)
    messages = [
        *_describe_sheets(sheets, selection, request, corpus, replaces_draw=bool(replaced_ids)),
        *(_describe_instructions(path, output) for path in written[len(sheets) :]),
        *assignment.messages,
        *selection.messages,
        *(_describe_next_step(record, corpus) for record in records),
    ]
    rows = [row for sheet in sheets.values() for row in sheet.records()]
    return SampleResult(corpus, messages, selection.doubtful_labels, rows)


def draw_top_up(
    request: SampleRequest,
    version: CorpusVersion,
    in_batch: np.ndarray,
    in_previous: np.ndarray,
    run: Run,
) -> list[str]:
    """Draw a sample that can confirm a drift, and return the locations of its sheets.

    It takes `request.size` texts from the batch, and as many from the batch before. A batch from
    which half as many have been drawn already is left out, and if that is the new one, there is no
    sheet. Nobody asked for this draw, so it is not awaited: it affects later draws and estimates
    only once its labels come back.
    """
    request = resolve_request(request, version)
    population = load_population(version)
    with advisory_lock("draw"):
        all_draws = draws.load_draws(version.corpus)
        comparable = [
            draw
            for draw in all_draws
            if draw.purpose == "estimate"
            and set(draw.emotions) >= set(request.emotions)
            and (draw.answered_at or not draw.is_replaced)
        ]
        is_drawn = population.has_text(draws.drawn_text_ids(comparable))

        def lacks_labels(part: np.ndarray) -> bool:
            return 2 * (is_drawn & part).sum() < min(request.size, part.sum())

        if not lacks_labels(in_batch):
            return []
        parts = list(filter(lacks_labels, [in_batch, in_previous]))
        random = np.random.default_rng([text_seed(version.corpus), len(all_draws)])
        selection = select_from_parts(population, parts, request.size, random)
        assignment = assign_texts(selection, population, request, [], random)
        output = choose_output(request)
        records, sheets = _build_sheets(output, selection, assignment, request, version)
        increases = selection.probability_increases
        new_draw = NewRound(version.corpus, request, records, [], increases, is_awaited=False)
        with draws.storing_round(new_draw, [], run.id):
            written = write_sheets(sheets, output)
    for path in written:
        run.summary.add_file(path)
    return list(sheets)


def _select_and_assign(
    request: SampleRequest,
    population: Population,
    breakdowns: Sequence[Breakdown],
    guide: Evaluation | None,
    earlier_draws: Sequence[Draw],
    separate_draws: Sequence[Draw],
    random: np.random.Generator,
) -> tuple[Selection, Assignment]:
    """Select texts for the request's purpose, and assign them. Both are empty if none is left."""
    if request.purpose == "overlap":
        # Which texts are worth drawing depends on who has voted on them, so this is one step.
        assignment = assign_overlap(population, request, earlier_draws, random)
        rows = [row for sheet in assignment.rows_by_annotator.values() for row in sheet]
        return Selection(np.unique(rows)), assignment

    if request.purpose == "review":
        selection = select_for_review(population, request, guide, random)
    elif request.purpose == "training":
        selection = select_for_training(population, request, guide, earlier_draws, random)
    else:
        selection = select_at_random(
            population, request, breakdowns, earlier_draws, random, separate_draws
        )
    if selection is None or not len(selection.rows):
        return Selection(np.array([])), Assignment()
    return selection, assign_texts(selection, population, request, earlier_draws, random)


def _report_nothing_left(request: SampleRequest, corpus: str) -> SampleResult:
    """Refuse the request, unless it asks only for new texts, of which there may well be none."""
    if not request.only_new:
        raise UserError(f"{corpus} has no text left to draw for {request.purpose}.")
    return SampleResult(corpus, [f"{corpus} has no new text left to draw for {request.purpose}."])


def _build_sheets(
    output: str,
    selection: Selection,
    assignment: Assignment,
    request: SampleRequest,
    version: CorpusVersion,
) -> tuple[list[NewSheet], dict[str, BlankSheet]]:
    """Return each annotator's sheet twice: as the record to store, and by path as the file."""
    instructions = build_instructions(
        request.emotions,
        version.language,
        version.single_label,
        has_cells=not is_label_studio_path(output),
    )
    records = []
    sheets = {}
    for annotator, rows in assignment.rows_by_annotator.items():
        path = sheet_path(output, annotator)
        items = items_at(version, rows)
        probabilities = [selection.inclusion_probabilities.get(row) for row in rows.tolist()]
        texts = items.drop("text").with_columns(chance=pl.Series(probabilities, dtype=pl.Float64))
        records.append(NewSheet(path, annotator, texts))
        cells = items.select("item_id", "text").rows()
        sheets[path] = BlankSheet(
            cells, request.emotions, instructions, version.language, annotator
        )
    return records, sheets


def _describe_sheets(
    sheets: dict[str, BlankSheet],
    selection: Selection,
    request: SampleRequest,
    corpus: str,
    replaces_draw: bool,
) -> list[str]:
    emotions = format_list(request.emotions)
    messages = [
        f"Wrote {len(sheet.rows):,} texts of {corpus} to {path}, to label for {emotions}."
        for path, sheet in sheets.items()
    ]
    if len(selection.rows) < request.size and not request.only_new:
        messages.append(f"No more than these were left of the {request.size:,} asked for.")
    if replaces_draw:
        messages.append(
            "It takes the place of a sheet from which no label has come back. That one is no "
            "longer awaited, and counts only if a copy of it is added."
        )
    return messages


def _describe_instructions(instructions_path: Path, output: str) -> str:
    if is_label_studio_path(output):
        return f"Label Studio's labelling interface is in {instructions_path.name}."
    return f"The instructions are in {instructions_path.name}."


def _describe_next_step(sheet: NewSheet, corpus: str) -> str:
    when = "When it is filled"
    if is_label_studio_path(sheet.path):
        when = "When the tasks are done, export the project from Label Studio as JSON. Then"
    return f"{when}: {add_labels_command(sheet.path, corpus, sheet.annotator)}"
