"""The sections on prompts, generated texts, translations and published figures.

Each function yields nothing if it has no data.
"""

from collections.abc import Iterator

from . import charts
from .blocks import Collapsible, Figure, Figures, Section, grid, table
from .chapter import Chapter, Row
from .language import Estimate, Words

_PROMPT_ORDER = ("basic", "mask", "percent", "numeric", "inverse", "multi-label")


def prompts_section(chapter: Chapter) -> Iterator[Section]:
    """Yield the section on each LLM's macro-F1 by prompt and by grouping of the emotions."""
    say = chapter.say
    scores = chapter.where("prompt_grid", metric="macro_f1")
    scores = [row for row in scores if row["value"] is not None]
    if len({(row["prompt"], row["grouping"]) for row in scores}) < 2:
        return
    order = {prompt: position for position, prompt in enumerate(_PROMPT_ORDER)}
    scores.sort(key=lambda row: (row["llm"], order.get(row["prompt"], len(order)), -row["classes"]))

    grids = []
    for llm in dict.fromkeys(row["llm"] for row in scores):
        cells = {
            (row["prompt"], _grouping_label(say, row)): row["value"]
            for row in scores
            if row["llm"] == llm
        }
        grids.append(grid(say("prompts.table", llm=llm), say("column.prompt"), cells))
    rows = [
        [
            row["llm"],
            row["prompt"],
            _grouping_label(say, row),
            row["n"],
            row["coverage"],
            row["value"],
        ]
        for row in scores
    ]
    title = say("prompts.title")
    columns = "detector prompt grouping texts coverage:.1% macro_f1"
    details = Collapsible(
        say("collapsed.figures"), [table(say, title, columns, rows, label_columns=3)]
    )
    yield Section(title, [say("prompts.about"), *grids, details])


def _grouping_label(say: Words, row: Row) -> str:
    if row["sampled"]:
        return say("on_a_sample", detector=row["grouping"], n=row["n"])
    return row["grouping"]


def fingerprints_section(chapter: Chapter) -> Iterator[Section]:
    """Yield the section on which emotions are detected in texts generated for each emotion."""
    say = chapter.say
    grids = []
    for entry in chapter.detectors:
        fingerprint = chapter.where("fingerprints", detector=entry["detector"])
        if not fingerprint:
            continue
        cells = {
            (say.emotion(row["intended"]), say.emotion(row["detected"])): row["share"]
            for row in fingerprint
            if row["intended"]
        }
        title = say("fingerprints.table", detector=chapter.label(entry["detector"]))
        grids.append(grid(title, say("column.intended"), dict(sorted(cells.items())), ".0%"))
    if not grids:
        return
    rows = [
        [chapter.label(row["detector"]), row["human_corpus"], row["difference"]]
        for row in chapter["fingerprint_gaps"]
    ]
    columns = "detector other_corpus difference"
    gaps = table(say, say("fingerprints.gaps"), columns, rows, label_columns=2)
    about = say("fingerprints.about", generator=chapter["fingerprints"][0]["generator"])
    yield Section(say("fingerprints.title"), [about, *grids, gaps])


def translations_section(chapter: Chapter) -> Iterator[Section]:
    """Yield the section on the paired tests between this corpus and other translations of it."""
    say = chapter.say
    rows = [
        [
            row["corpus_b"],
            chapter.label(row["detector"]),
            say.name("metric", row["metric"]),
            row["n"],
            Estimate.of(row, "difference"),
            row["p_uncorrected"],
        ]
        for row in chapter["translation_comparisons"]
    ]
    if not rows:
        return
    columns = "other_corpus detector metric texts difference p:p"
    comparisons = table(say, say("translations.table"), columns, rows, label_columns=3)
    yield Section(say("translations.title"), [say("translations.about"), comparisons])


def replication_section(chapter: Chapter) -> Iterator[Section]:
    """Yield the section that sets our scores beside those that papers report."""
    say = chapter.say
    scores = chapter["replication"]
    if not scores:
        return
    rows = [
        [
            chapter.label(row["detector"]),
            row["emotion"] and say.emotion(row["emotion"]),
            say.name("metric", row["metric"]),
            row["published"],
            row["ours"],
            row["difference"],
        ]
        for row in scores
    ]
    title = say("published.title")
    columns = "detector emotion metric published ours difference"
    details = Collapsible(
        say("collapsed.figures"), [table(say, title, columns, rows, label_columns=3)]
    )
    about = say("published.about", sources=sorted({row["reported_by"] for row in scores}))
    figure = Figure(say("published.figure"), charts.ours_against_published(chapter, scores))
    yield Section(title, [about, Figures([figure]), details])
