"""One table across several corpora."""

from collections.abc import Sequence
from typing import Any

from .blocks import Block, table
from .chapter import Chapter
from .language import Estimate, Unknown


def overview(chapters: Sequence[Chapter]) -> list[Block]:
    say = chapters[0].say
    columns = "corpus texts best macro_f1 baseline beats leaked commonest share:.1%"
    rows = [[each.name, each.corpus["texts"], *_best(each), *_commonest(each)] for each in chapters]
    return [say("overview.about"), table(say, say("overview.title"), columns, rows)]


def _best(chapter: Chapter) -> list[Any]:
    if not chapter.detectors:
        return [None] * 5
    best = min(chapter.detectors, key=lambda row: not row["rank"])
    name = chapter.label(best["detector"])
    return [
        name if best["rank"] else chapter.say("overview.unranked", detector=name),
        Estimate.of(best, "macro_f1"),
        best["baseline_macro_f1"],
        chapter.beats_baselines(best["detector"]),
        Unknown() if best["leaked_texts"] is None else best["leaked_texts"],
    ]


def _commonest(chapter: Chapter) -> list[Any]:
    rows = chapter.where("shares", attribute=None)
    if not (
        known := [
            r for r in rows if r["detector"] == rows[0]["detector"] and r["share"] is not None
        ]
    ):
        return [None, None]
    most = max(known, key=lambda row: row["share"])
    return [chapter.say.emotion(most["emotion"]), Estimate.of(most, "share")]
