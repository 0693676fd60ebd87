"""What a measurement lacks or what widens its intervals, and how to mend it."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from ..annotation.sheets.messages import add_labels_command
from ..annotation.sheets.records import OF_THE_FILE
from ..core.requests import DateOrder
from ..core.wording import format_list, slug
from ..corpora.attributes import By
from ..corpora.breakdowns import Breakdown
from .queries import annotator_shares_of, shares_of, tests_of
from .sampling_design import SamplingDesign

_LABELS_FOR_A_GROUP, _LEAST_LABELS, _MOST_LABELS, _MOST_SHEETS = 30, 200, 1000, 3
_OVERLAP_TEXTS = 100


def caveats(
    support: SamplingDesign,
    breakdowns: Sequence[Breakdown],
    ids: Sequence[int],
    dates: DateOrder | None,
) -> list[str]:
    rows = [row for each in ids for row in shares_of(each)]
    notes = list(_gaps(rows, support))
    if notes:
        notes += _mends(rows, support, breakdowns, dates)
    return [*notes, *_linking(ids, support), *_doubts(rows, support, breakdowns)]


def _gaps(rows: Sequence[Any], support: SamplingDesign) -> Iterator[str]:
    if lacking := [row for row in rows if row.share is None]:
        emotions = sorted({row.emotion for row in lacking})
        groups = sorted({row.value or "the whole corpus" for row in lacking})
        some = f" for {format_list(emotions)}" * (emotions != sorted({row.emotion for row in rows}))
        yield (
            f"No random sample supports a share{some} in: {format_list(groups)}. "
            "There, the count is uncorrected, and may be far off."
        )
    if unreached := max((row.unreached for row in rows if row.labelled), default=0):
        yield (
            f"Up to {unreached:.1%} of a group's texts are outside every labelled sample, as new ones "
            "are. Up to a tenth, the interval allows for any labels that those may have."
        )
    if support.lacks_viral_text:
        yield "A text with many copies has no label, and no other can stand in for it."


def _mends(
    rows: Sequence[Any],
    support: SamplingDesign,
    breakdowns: Sequence[Breakdown],
    dates: DateOrder | None,
) -> Iterator[str]:
    corpus = shlex.quote(support.population.version.corpus)
    awaited = [draw for draw in support.random_draws if draw.is_awaited]
    for draw in awaited[-_MOST_SHEETS:]:
        command = add_labels_command(draw.sheet, support.population.version.corpus, draw.annotator)
        yield f"A sheet is not back in full. Fill it, then: {command}"
    groups = len({(row.attribute, row.period, row.value) for row in rows if row.share is None})
    size = max(_LEAST_LABELS, min(_LABELS_FOR_A_GROUP * groups, _MOST_LABELS), groups)
    lacking = Counter(
        By(row.attribute, row.period) for row in rows if row.share is None and row.attribute
    )
    asked = [by for by, _ in lacking.most_common()] + [each.by for each in breakdowns if each.by]
    options = [f"--by {shlex.quote(str(by))}" for by in asked[:1]]
    options += [f"--dates {dates}"] * bool(dates and options)
    output = _next_output("sheet", support)
    command = " ".join(
        [f"affectbench sample {corpus} --size {size}", *options, f"--output {output}"]
    )
    yield f"To draw {'more ' * bool(awaited)}texts to label: `{command}`"
    if groups and not support.random_labels and support.has_undrawn_labels():
        yield "If the labels that it came with are a random sample, add --random-labels."


def _next_output(kind: str, support: SamplingDesign) -> str:
    """A file name that no earlier draw was given, of this corpus or of another."""
    corpus = slug(support.population.version.corpus)
    return f"{kind}-{corpus}-{len(support.draws) + 1}.xlsx"


def _linking(ids: Sequence[int], support: SamplingDesign) -> Iterator[str]:
    for each in ids:
        if emotions := {
            t["emotion"]
            for t in tests_of(each, "pair")
            if t["untested_because"] == "unlinked annotators"
        }:
            rates = [row for row in annotator_shares_of(each) if row.emotion in emotions]
            names = ",".join(sorted({row.annotator for row in rates} - {OF_THE_FILE}))
            corpus, output = support.population.version.corpus, _next_output("overlap", support)
            options = ["--for", "overlap", "--size", str(_OVERLAP_TEXTS), "--annotators", names]
            options += ["--emotions", ",".join(sorted(emotions))] * (
                not support.population.version.single_label
            )
            command = shlex.join(["affectbench", "sample", corpus, *options, "--output", output])
            yield f"To link the annotators, have them label some of each other's texts: `{command}`"
            return


def _doubts(
    rows: Sequence[Any], support: SamplingDesign, breakdowns: Sequence[Breakdown]
) -> Iterator[str]:
    if support.random_labels and support.is_contradicted:
        yield "The labels said to be random differ from the drawn ones beyond chance, and are left out."
    if support.skipping_sheets:
        yield (
            f"Rows of {format_list(sorted(support.skipping_sheets))} were passed over, or it was sorted and left "
            "half done. Until they are back, the intervals allow for any labels there."
        )
    whole = [row for row in rows if row.attribute is None and row.worth]
    if thin := [row for row in whole if row.worth < row.labelled / 2]:
        least = min(thin, key=lambda row: row.worth)
        yield (
            f"{least.labelled:,} labels are worth only {least.worth:,.0f} for {least.emotion}: copies and "
            "texts that belong together are one piece of evidence, and uneven chances cost too."
        )
    for each in breakdowns:
        own = zip(each.names, each.starts, np.isnan(each.times), strict=True)
        if strays := [str(name) for name, start, is_stray in own if start and is_stray]:
            yield f"Far from the other dates, and so left out of all tests: {format_list(strays)}."
    if support.has_learned:
        yield (
            f"{support.evaluation.detector} learned from some of the sampled labels, so the labels "
            "stand alone in the groups that have those."
        )
