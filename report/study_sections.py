"""The sections on prompts, generated texts, translations and published figures."""

from collections.abc import Iterator

from . import charts
from .blocks import Figure, Figures, Fold, Section, grid, table
from .chapter import Chapter, Row
from .language import Estimate

_PROMPTS = ("basic", "mask", "percent", "numeric", "inverse", "multi-label")


def prompts(chapter: Chapter) -> Iterator[Section]:
    say, scores = (
        chapter.say,
        [r for r in chapter.where("prompt_grid", metric="macro_f1") if r["value"] is not None],
    )
    if len({(row["prompt"], row["grouping"]) for row in scores}) < 2:
        return
    order = {name: place for place, name in enumerate(_PROMPTS)}
    scores.sort(key=lambda row: (row["llm"], order.get(row["prompt"], len(order)), -row["classes"]))

    def column(row: Row) -> str:
        name = row["grouping"]
        return say("on_a_sample", detector=name, n=row["n"]) if row["sampled"] else name

    grids = [
        grid(
            say("prompts.table", llm=llm),
            say("column.prompt"),
            {(row["prompt"], column(row)): row["value"] for row in scores if row["llm"] == llm},
        )
        for llm in dict.fromkeys(row["llm"] for row in scores)
    ]
    rows = ([r["llm"], r["prompt"], column(r), r["n"], r["coverage"], r["value"]] for r in scores)
    every = table(
        say, say("prompts.title"), "detector prompt grouping texts coverage:.1% macro_f1", rows, 3
    )
    yield Section(
        say("prompts.title"), [say("prompts.about"), *grids, Fold(say("fold.figures"), [every])]
    )


def fingerprints(chapter: Chapter) -> Iterator[Section]:
    say, grids = chapter.say, []
    for row in chapter.detectors:
        if own := chapter.where("fingerprints", detector=row["detector"]):
            cells = {
                (say.emotion(r["intended"]), say.emotion(r["detected"])): r["share"]
                for r in own
                if r["intended"]
            }
            title = say("fingerprints.table", detector=chapter.label(row["detector"]))
            grids.append(grid(title, say("column.intended"), dict(sorted(cells.items())), ".0%"))
    if grids:
        rows = (
            [chapter.label(r["detector"]), r["human_corpus"], r["difference"]]
            for r in chapter["fingerprint_gaps"]
        )
        gaps = table(say, say("fingerprints.gaps"), "detector other_corpus difference", rows, 2)
        about = say("fingerprints.about", generator=chapter["fingerprints"][0]["generator"])
        yield Section(say("fingerprints.title"), [about, *grids, gaps])


def translations(chapter: Chapter) -> Iterator[Section]:
    say = chapter.say
    rows = (
        [
            r["corpus_b"],
            chapter.label(r["detector"]),
            say.name("metric", r["metric"]),
            r["n"],
            Estimate.of(r, "difference"),
            r["p_uncorrected"],
        ]
        for r in chapter["translation_comparisons"]
    )
    if shown := table(
        say, say("translations.table"), "other_corpus detector metric texts difference p:p", rows, 3
    ):
        yield Section(say("translations.title"), [say("translations.about"), shown])


def replication(chapter: Chapter) -> Iterator[Section]:
    if not (cells := chapter["replication"]):
        return
    say = chapter.say
    rows = (
        [
            chapter.label(r["detector"]),
            r["emotion"] and say.emotion(r["emotion"]),
            say.name("metric", r["metric"]),
            r["published"],
            r["ours"],
            r["difference"],
        ]
        for r in cells
    )
    every = table(
        say, say("published.title"), "detector emotion metric published ours difference", rows, 3
    )
    about = say("published.about", sources=sorted({row["reported_by"] for row in cells}))
    figure = Figure(say("published.figure"), charts.ours_against_published(chapter, cells))
    yield Section(
        say("published.title"), [about, Figures([figure]), Fold(say("fold.figures"), [every])]
    )
