"""The steps of `sample` and `annotate`: select texts, assign them, and store the draw."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from ..core.errors import UserError
from ..core.hashing import text_seed
from ..core.wording import count_of, format_list
from ..corpora.breakdowns import Breakdown
from ..corpora.queries.versions import CorpusVersion
from ..db.connection import advisory_lock
from ..detection.queries.evaluations import Evaluation
from ..runs.run import Run
from ..workspace.files import PAGE_SCHEME
from .assignment import Assignment, assign_overlap, assign_texts
from .codebooks import codebook_for_draw, guidelines
from .queries import draws
from .queries.codebooks import latest_codebook
from .queries.draws import Draw, NewRound, NewSheet, StoredRound
from .queries.population import Population, items_at, load_population
from .random_sampling import select_at_random, select_from_parts
from .request import AnnotateRequest, DrawRequest, SampleRequest
from .results import AnnotateResult, SampleResult
from .sample_options import resolve_request
from .selection import Selection
from .sheets.files import choose_output, sheet_path, unanswered_draws_by_path, write_sheets
from .sheets.instructions import build_instructions
from .sheets.messages import how_to_add
from .sheets.writing import BlankSheet, is_label_studio_path
from .targeted_sampling import select_for_review, select_for_training


@dataclass(frozen=True)
class _Dealt:
    """The texts of a round, and who gets which."""

    selection: Selection
    assignment: Assignment
    abandoned_ids: list[int]
    """The draws whose links were revoked before any answer came. Their texts may be drawn again."""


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
        output = choose_output(request)
        overwritten_draws = unanswered_draws_by_path(output, request)
        overwritten_ids = [draw_id for ids in overwritten_draws.values() for draw_id in ids]
        dealt = _deal(request, version, breakdowns, guide, overwritten_ids)
        if not dealt.assignment.rows_by_annotator:
            return SampleResult(corpus, _report_nothing_left(request, corpus))

        new_round = _new_round(request, version, breakdowns, dealt, partial(sheet_path, output))
        sheets = _blank_sheets(new_round, version)
        # An annotator who gets no text keeps the old sheet, so its draw is not replaced.
        replaced_ids = [draw_id for path in sheets for draw_id in overwritten_draws[path]]
        with draws.storing_round(new_round, replaced_ids + dealt.abandoned_ids, run.id) as stored:
            written = write_sheets(sheets, output)

    for path in written:
        run.summary.add_file(path)
    emotions = format_list(request.emotions)
    messages = [
        f"Wrote {len(sheet.rows):,} texts of {corpus} to {path}, to label for {emotions}."
        for path, sheet in sheets.items()
    ]
    if replaced_ids:
        messages.append(
            "It takes the place of a sheet from which no label has come back. That one is no "
            "longer awaited, and counts only if a copy of it is added."
        )
    messages += [
        *(_describe_instructions(path, output) for path in written[len(sheets) :]),
        *_describe_round(new_round, stored, dealt),
        *dict.fromkeys(_describe_next_step(record, corpus) for record in new_round.sheets),
    ]
    rows = [row for sheet in sheets.values() for row in sheet.records()]
    return SampleResult(corpus, messages, dealt.selection.doubtful_labels, rows)


def draw_for_page(
    request: AnnotateRequest,
    version: CorpusVersion,
    breakdowns: Sequence[Breakdown],
    guide: Evaluation | None,
    run: Run,
) -> AnnotateResult:
    """Draw texts as `draw_sheets` does, and store them for the annotation page."""
    corpus = version.corpus
    with advisory_lock("draw"):
        dealt = _deal(request, version, breakdowns, guide, [])
        if not dealt.assignment.rows_by_annotator:
            return AnnotateResult(corpus, _report_nothing_left(request, corpus))
        new_round = _new_round(
            request, version, breakdowns, dealt, lambda name: f"{PAGE_SCHEME}{name}"
        )
        with draws.storing_round(new_round, dealt.abandoned_ids, run.id) as stored:
            emotions = format_list(request.emotions)
            messages = [
                f"{sheet.annotator} gets {count_of(len(sheet.texts), 'text')} of {corpus}, "
                f"to label for {emotions}."
                for sheet in new_round.sheets
            ]
    messages += _describe_round(new_round, stored, dealt)
    return AnnotateResult(corpus, messages, stored.draw_ids)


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
        dealt = _Dealt(selection, assignment, [])
        new_round = _new_round(request, version, [], dealt, partial(sheet_path, output))
        # Nor may it give the corpus a codebook, which would change the prompts of its LLMs.
        codebook = new_round.codebook if latest_codebook(version.corpus) else None
        new_round = replace(new_round, codebook=codebook, is_awaited=False)
        sheets = _blank_sheets(new_round, version)
        with draws.storing_round(new_round, [], run.id):
            written = write_sheets(sheets, output)
    for path in written:
        run.summary.add_file(path)
    return list(sheets)


def _deal(
    request: DrawRequest,
    version: CorpusVersion,
    breakdowns: Sequence[Breakdown],
    guide: Evaluation | None,
    overwritten_ids: Sequence[int],
) -> _Dealt:
    """Select and assign the texts of a corpus's next round. The caller holds the lock on draws."""
    all_draws = draws.load_draws(version.corpus)
    in_use = {
        draw.round_id for draw in all_draws if not draw.is_revoked or len(draw.answered_texts)
    }
    abandoned_ids = [draw.id for draw in all_draws if draw.round_id not in in_use]
    earlier_draws = draws.without_replaced(all_draws, [*overwritten_ids, *abandoned_ids])
    earlier_ids = {draw.id for draw in earlier_draws}
    separate = [draw for draw in all_draws if draw.id not in earlier_ids]

    seed = text_seed(version.corpus) if request.seed is None else request.seed
    random = np.random.default_rng([seed, len(all_draws)])  # Each round gets its own stream.
    selection, assignment = _select_and_assign(
        request, load_population(version), breakdowns, guide, earlier_draws, separate, random
    )
    return _Dealt(selection, assignment, abandoned_ids)


def _select_and_assign(
    request: DrawRequest,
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


def _report_nothing_left(request: DrawRequest, corpus: str) -> list[str]:
    """Refuse the request, unless it asks only for new texts, of which there may well be none."""
    if request.only_disputed:
        raise UserError(
            f"The annotators of {corpus} disagree on no text that is yet to be reviewed."
        )
    if not request.only_new:
        raise UserError(f"{corpus} has no text left to draw for {request.purpose}.")
    return [f"{corpus} has no new text left to draw for {request.purpose}."]


def _new_round(
    request: DrawRequest,
    version: CorpusVersion,
    breakdowns: Sequence[Breakdown],
    dealt: _Dealt,
    path_of: Callable[[str | None], str],
) -> NewRound:
    """Return the round to store. `path_of` gives the location of an annotator's sheet."""
    selection = dealt.selection
    sheets = []
    for annotator, rows in dealt.assignment.rows_by_annotator.items():
        probabilities = [selection.inclusion_probabilities.get(row) for row in rows.tolist()]
        chance = pl.Series("chance", probabilities, pl.Float64)
        texts = items_at(version, rows).with_columns(chance)
        sheets.append(NewSheet(path_of(annotator), annotator, texts))
    assert not isinstance(request.codebook, str)  # `resolve_request` has read it.
    return NewRound(
        version.corpus,
        request,
        sheets,
        stratified_by=[str(breakdown.by) for breakdown in breakdowns],
        probability_increases=selection.probability_increases,
        codebook=codebook_for_draw(request.codebook, request.emotions, version),
    )


def _blank_sheets(new_round: NewRound, version: CorpusVersion) -> dict[str, BlankSheet]:
    """Return the file of each of a round's sheets, by its path."""
    stored = new_round.codebook
    codebook = guidelines(stored and stored.content, new_round.request.emotions, version.language)
    headers = new_round.request.emotions
    if stored and not stored.is_built_in:
        headers = tuple(category.name for category in codebook.categories)
    sheets = {}
    for sheet in new_round.sheets:
        has_cells = not is_label_studio_path(sheet.path)
        instructions = build_instructions(codebook, headers, version.single_label, has_cells)
        rows = sheet.texts.select("item_id", "text").rows()
        sheets[sheet.path] = BlankSheet(rows, codebook, headers, instructions, sheet.annotator)
    return sheets


def _describe_round(new_round: NewRound, stored: StoredRound, dealt: _Dealt) -> list[str]:
    request = new_round.request
    messages = []
    if len(dealt.selection.rows) < request.size and not (request.only_new or request.only_disputed):
        messages.append(f"No more than these were left of the {request.size:,} asked for.")
    if new_round.codebook and not new_round.codebook.is_built_in:
        messages.append(f"The annotators get version {stored.codebook_version} of the codebook.")
    return [*messages, *dealt.assignment.messages, *dealt.selection.messages]


def _describe_instructions(instructions_path: Path, output: str) -> str:
    if is_label_studio_path(output):
        return f"Label Studio's labelling interface is in {instructions_path.name}."
    return f"The instructions are in {instructions_path.name}."


def _describe_next_step(sheet: NewSheet, corpus: str) -> str:
    when = "When it is filled"
    if is_label_studio_path(sheet.path):
        when = "When the tasks are done, export the project from Label Studio as JSON. Then"
    return f"{when}: {how_to_add(sheet.path, corpus, sheet.annotator)}"
