"""The notes under a measurement: what it lacks or what widens its intervals, and what to do."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..annotation.queries.codebooks import mixed_definitions
from ..annotation.queries.draws import Draw
from ..annotation.sheets.messages import how_to_add
from ..annotation.sheets.records import FILE_ANNOTATOR
from ..core.options import option
from ..core.wording import count_of, format_list, slug
from ..corpora.attributes import BreakdownAttribute
from ..corpora.breakdowns import Breakdown
from ..workspace.settings import Settings
from .queries import load_annotator_shares, load_share_tests, load_shares
from .request import MeasureRequest
from .sampling_design import SamplingDesign

# The sizes that the suggested `sample` commands ask for.
_LABELS_PER_GROUP = 30
_MIN_SAMPLE_SIZE = 200
_MAX_SAMPLE_SIZE = 1000
_OVERLAP_SIZE = 100

_MAX_LISTED_SHEETS = 3

ShareRows = Sequence[Any]
"""The stored shares of a run, as `queries.load_shares` returns them."""


def list_caveats(
    request: MeasureRequest,
    design: SamplingDesign,
    breakdowns: Sequence[Breakdown],
    measurement_ids: Sequence[int],
    text_weights: np.ndarray | None,
) -> list[str]:
    """Return the notes for a run's stored measurements, in the order in which they are shown.

    Args:
        request: The options of `measure`.
        design: The design that the shares were estimated from, which has recorded what it met.
        breakdowns: The run's breakdowns.
        measurement_ids: The run's measurements, one for each breakdown.
        text_weights: Each text's weight, if the shares are weighted.
    """
    shares, weightless = [], []
    for breakdown, measurement_id in zip(breakdowns, measurement_ids, strict=True):
        rows = load_shares(measurement_id)
        totals = None if text_weights is None else np.bincount(breakdown.groups, text_weights)
        for row in rows:
            (shares if totals is None or totals[row.place] else weightless).append(row)
    notes = list(_missing_labels(shares, design))
    if notes:
        notes += _ways_to_get_labels(request, shares, design, breakdowns)
    if weightless:
        groups = format_list(list(dict.fromkeys(row.value for row in weightless)))
        notes.append(
            f"There is no share where {weightless[0].weight} is 0 for all texts: {groups}."
        )
    notes += _unlinked_annotators(measurement_ids, design)
    notes += _sample_warnings(request, shares, design)
    notes += _mixed_codebooks(design)
    notes += _outlying_periods(breakdowns)
    if design.is_trained_on_sample:
        notes.append(
            f"{design.evaluation.detector} learned from some of the sampled labels, so its scores "
            "are not used in the groups that have those labels."
        )
    return notes


def _missing_labels(shares: ShareRows, design: SamplingDesign) -> Iterator[str]:
    """Name the groups without a share, and the texts that no label represents."""
    unsupported: dict[str, set[str]] = {row.emotion: set() for row in shares}
    for row in shares:
        if row.share is None:
            unsupported[row.emotion].add(row.value or "the whole corpus")
    for groups in map(list, sorted({tuple(sorted(each)) for each in unsupported.values() if each})):
        emotions = sorted(name for name, each in unsupported.items() if each == set(groups))
        for_emotions = "" if len(emotions) == len(unsupported) else f" for {format_list(emotions)}"
        yield (
            f"No random sample supports a share{for_emotions} in: {format_list(groups)}. "
            "There, the count is uncorrected, and may be far off."
        )
    uncovered_fraction = max((row.unreached for row in shares if row.labelled), default=0)
    weight = shares[0].weight
    if uncovered_fraction:
        part = f"{weight} went to texts that" if weight else "texts"
        yield (
            f"Up to {uncovered_fraction:.1%} of a group's {part} could not have been in a labelled "
            "sample, for example because they are new. The interval is widened for them. If they "
            "are over a tenth of a group, it gets no share."
        )
    overall = [row for row in shares if row.attribute is None]
    if weight and any((row.worth or 0) < row.labelled / 2 for row in overall):
        yield (
            f"Texts without a label have much of the {weight}, so the labels are worth far less than "
            "their number. A draw for that weight takes the heaviest texts first."
        )
    if design.has_unlabelled_viral_text:
        yield "A text with many copies has no label, and no other can stand in for it."


def _ways_to_get_labels(
    request: MeasureRequest,
    shares: ShareRows,
    design: SamplingDesign,
    breakdowns: Sequence[Breakdown],
) -> Iterator[str]:
    """Suggest finishing the open sheets, drawing more texts, or declaring the labels random."""
    corpus = design.population.version.corpus
    awaited = [sheet for sheet in design.random_draws.draws if sheet.is_awaited]
    for draw in awaited[-_MAX_LISTED_SHEETS:]:
        if draw.is_on_page:
            done = f"{len(draw.answered_texts):,} of {count_of(len(draw.texts), 'text')}"
            yield f"{draw.annotator} has labelled {done} on the annotation page."
        else:
            next_step = how_to_add(draw.sheet_path, corpus, draw.annotator)
            yield f"A sheet is not back in full. Fill it, then: {next_step}"

    unsupported = [row for row in shares if row.share is None]
    texts = "more texts" if awaited else "texts"
    if Settings().pool:
        yield f"You can draw {texts} to label on the corpus's page."
    else:
        yield f"To draw {texts} to label: `{_sample_command(unsupported, design, breakdowns)}`"
    if unsupported and not request.random_labels and design.has_undrawn_labels():
        declaration = option("random_labels", True)
        yield f"If the labels that it came with are a random sample, add {declaration}."


def _sample_command(
    unsupported: ShareRows, design: SamplingDesign, breakdowns: Sequence[Breakdown]
) -> str:
    """Write the command that draws a sample, stratified by the attribute that lacks most shares."""
    group_count = len({(row.attribute, row.period, row.value) for row in unsupported})
    size = min(_LABELS_PER_GROUP * group_count, _MAX_SAMPLE_SIZE)
    size = max(size, _MIN_SAMPLE_SIZE, group_count)
    missing_counts = Counter(
        BreakdownAttribute(row.attribute, row.period) for row in unsupported if row.attribute
    )
    groupings = [by for by, _ in missing_counts.most_common()]
    groupings += [breakdown.by for breakdown in breakdowns if breakdown.by]

    words = ["--size", str(size)]
    if groupings:
        words += ["--by", str(groupings[0])]
        order = next(each.date_order for each in breakdowns if each.by == groupings[0])
        if order:
            words += ["--dates", order]
    if design.request.weight:
        words += ["--weight", design.request.weight]
    return _draw_command(words, "sheet", design)


def _draw_command(options: list[str], sheet_prefix: str, design: SamplingDesign) -> str:
    """Write the command that draws as the corpus last did: for the page, or to a new sheet."""
    corpus = design.population.version.corpus
    if design.draws and design.draws[-1].is_on_page:
        return shlex.join(["affectbench", "annotate", corpus, *options])
    sheet = f"{sheet_prefix}-{slug(corpus)}-{len(design.draws) + 1}.xlsx"
    return shlex.join(["affectbench", "sample", corpus, *options, "--output", sheet])


def _unlinked_annotators(measurement_ids: Sequence[int], design: SamplingDesign) -> Iterator[str]:
    """Suggest an overlap sample for the first measurement whose groups no annotators link."""
    for measurement_id in measurement_ids:
        emotions = {
            test["emotion"]
            for test in load_share_tests(measurement_id, "pair")
            if test["untested_because"] == "unlinked annotators"
        }
        if emotions:
            how = "on the corpus's page, draw texts for an overlap."
            if not Settings().pool:
                how = f"`{_overlap_command(measurement_id, emotions, design)}`"
            yield f"To link the annotators, have them label some of each other's texts: {how}"
            return


def _overlap_command(measurement_id: int, emotions: set[str], design: SamplingDesign) -> str:
    """Write the command that gives these emotions' annotators some of each other's texts."""
    version = design.population.version
    rows = load_annotator_shares(measurement_id)
    annotators = {row.annotator for row in rows if row.emotion in emotions} - {FILE_ANNOTATOR}
    words = ["--for", "overlap"]
    words += ["--size", str(_OVERLAP_SIZE), "--annotators", ",".join(sorted(annotators))]
    if not version.single_label:
        words += ["--emotions", ",".join(sorted(emotions))]
    return _draw_command(words, "overlap", design)


def _sample_warnings(
    request: MeasureRequest, shares: ShareRows, design: SamplingDesign
) -> Iterator[str]:
    """Warn of labels that were left out, of skipped rows, and of a small effective sample size."""
    if request.random_labels and design.is_declaration_contradicted:
        yield "The labels said to be random differ from the drawn ones beyond chance, and are left out."
    yield from _skipped_texts(list(design.random_draws.draws_with_skips.values()))
    overall = [row for row in shares if row.attribute is None and row.worth]
    inefficient = [row for row in overall if row.worth < row.labelled / 2]
    worst = min(inefficient, key=lambda row: row.worth, default=None)
    if worst and not worst.weight:
        yield (
            f"{worst.labelled:,} labels are worth only {worst.worth:,.0f} for {worst.emotion}: "
            "near-duplicates and texts of one author or thread are not independent, and unequal "
            "sampling probabilities lower the precision."
        )


def _skipped_texts(draws: Sequence[Draw]) -> Iterator[str]:
    sheets = sorted({draw.sheet_path for draw in draws if not draw.is_on_page})
    if sheets:
        yield (
            f"Rows of {format_list(sheets)} were passed over, or it was sorted and left "
            "half done. Until they are back, the intervals allow for any labels there."
        )
    annotators = sorted({str(draw.annotator) for draw in draws if draw.is_on_page})
    if annotators:
        yield (
            f"{format_list(annotators)} skipped texts on the annotation page. Where nobody else has "
            "labelled them, the intervals allow for any labels. The page offers them again at its end."
        )


def _mixed_codebooks(design: SamplingDesign) -> Iterator[str]:
    """Name the emotions whose labels were given under different guidelines."""
    for emotion, wordings in mixed_definitions(design.population.version.corpus).items():
        parts = [
            f"{count_of(texts, 'text')} under "
            + (f"version {' or '.join(map(str, versions))}" if versions else "no known version")
            for versions, texts in wordings
        ]
        yield (
            f"The labels of {emotion} mix versions of the codebook that define it differently: "
            f"{format_list(parts)}. A difference between earlier and later labels may be the codebook's."
        )


def _outlying_periods(breakdowns: Sequence[Breakdown]) -> Iterator[str]:
    """Name the periods that have a date, but no place on their breakdown's time axis."""
    for breakdown in breakdowns:
        groups = zip(breakdown.names, breakdown.starts, breakdown.times, strict=True)
        outliers = [str(name) for name, start, time in groups if start and np.isnan(time)]
        if outliers:
            yield f"Far from the other dates, and so left out of all tests: {format_list(outliers)}."
