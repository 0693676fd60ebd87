"""The table at the top of a report on several corpora."""

from collections.abc import Sequence
from typing import Any

from .blocks import Block, table
from .chapter import Chapter
from .language import Estimate, Unknown


def overview(chapters: Sequence[Chapter]) -> list[Block]:
    """Tabulate each corpus's best detector and commonest emotion."""
    say = chapters[0].say
    columns = "corpus texts best macro_f1 baseline beats leaked commonest share:.1%"
    rows = [
        [
            chapter.name,
            chapter.corpus["texts"],
            *_best_detector_cells(chapter),
            *_commonest_emotion_cells(chapter),
        ]
        for chapter in chapters
    ]
    return [say("overview.about"), table(say, say("overview.title"), columns, rows)]


def _best_detector_cells(chapter: Chapter) -> list[Any]:
    if not chapter.detectors:
        return [None] * 5
    ranked = [row for row in chapter.detectors if row["rank"]]
    best = (ranked or chapter.detectors)[0]
    name = chapter.label(best["detector"])
    return [
        name if ranked else chapter.say("overview.unranked", detector=name),
        Estimate.of(best, "macro_f1"),
        best["baseline_macro_f1"],
        chapter.beats_baselines(best["detector"]),
        Unknown() if best["leaked_texts"] is None else best["leaked_texts"],
    ]


def _commonest_emotion_cells(chapter: Chapter) -> list[Any]:
    """Return the emotion with the largest share in the latest measurement, and that share."""
    rows = chapter.where("shares", attribute=None)
    latest = [row for row in rows if row["detector"] == rows[0]["detector"]]
    estimated = [row for row in latest if row["share"] is not None]
    if not estimated:
        return [None, None]
    commonest = max(estimated, key=lambda row: row["share"])
    return [chapter.say.emotion(commonest["emotion"]), Estimate.of(commonest, "share")]
