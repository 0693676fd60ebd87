"""How much of each emotion the corpus holds: overall, by group and over time."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

import numpy as np

from ..annotation.sheets.records import OF_THE_FILE
from ..corpora.dates import are_strays
from . import share_charts
from .blocks import Block, Figure, Figures, Fold, Section, table
from .chapter import LEAST_TEXTS_TO_NAME, Chapter, Row
from .language import Estimate
from .share_sentences import ShareTests, annotators_rates, claims, findings, group_name, overall

_MOST_BARS, _MOST_FIGURES, _MOST_HEADLINES = 20, 12, 2


def measurements(chapter: Chapter) -> list[list[Row]]:
    """For the whole corpus and for each way to group it, the rows of the detector last used."""
    found = []
    for _, own in groupby(chapter["shares"], lambda row: (row["attribute"], row["period"])):
        rows = list(own)
        found.append([row for row in rows if row["detector"] == rows[0]["detector"]])
    return found


def _shown(chapter: Chapter, rows: list[Row]) -> list[Row]:
    """Without texts, the small groups go, and as many more as it takes for the totals not to give
    them away.
    """
    hidden: dict[str, int] = {}
    sizes = {
        row["value"]: row["texts"] for row in rows if row["attribute"] and not chapter.shows_texts
    }
    for value, texts in sorted(sizes.items(), key=lambda each: each[1]):
        if texts < LEAST_TEXTS_TO_NAME or 0 < sum(hidden.values()) < LEAST_TEXTS_TO_NAME:
            hidden[value] = texts
    return [row for row in rows if row["value"] not in hidden]


def _same(rows: list[Row]) -> Row:
    return {name: rows[0][name] for name in ("detector", "attribute", "period")}


def _tests(chapter: Chapter, rows: list[Row]) -> ShareTests:
    views = ("share_omnibus_tests", "share_trends", "share_differences")
    return ShareTests(*(chapter.where(view, **_same(rows)) for view in views))


def headlines(chapter: Chapter) -> list[str]:
    say, said = chapter.say, []
    for rows in measurements(chapter):
        if rows[0]["attribute"]:
            shown = {row["value"] for row in _shown(chapter, rows)}
            found = claims(say, _tests(chapter, rows), shown)[:_MOST_HEADLINES]
            if found and rows[0]["detector"] != chapter["shares"][0]["detector"]:
                found[-1] += " " + say("shares.detector", detector=rows[0]["detector"])
            said += found
        elif sentence := overall(say, rows, chapter.corpus["label_origin"]):
            said.append(sentence)
        else:
            said += [
                say("shares.uncorrected", detector=rows[0]["detector"]),
                *_outgrown(chapter, rows),
            ]
    return said


def _outgrown(chapter: Chapter, rows: list[Row]) -> Iterator[str]:
    if unreached := [
        r["unreached"] for r in rows if r["share"] is None and r["labelled"] and not r["attribute"]
    ]:
        yield chapter.say("shares.outgrown", share=min(unreached))


def shares(chapter: Chapter) -> Iterator[Section]:
    say = chapter.say
    for every in measurements(chapter):
        first, rows = every[0], _shown(chapter, every)
        period = first["period"] and say(f"period.{first['period']}")
        key = "by_period" if period else "by" if first["attribute"] else "whole"
        title = say(f"shares.title.{key}", attribute=first["attribute"], period=period)
        figures = _table(chapter, rows, title)
        has_rates = bool(chapter.where("annotator_shares", **_same(every)))
        blocks = [
            say("shares.about", detector=first["detector"]) if key == "whole" else None,
            say("shares.their_view") if key == "whole" and has_rates else None,
            *findings(say, _tests(chapter, every), rows),
            *_caveats(chapter, every, rows),
            *_figures(chapter, rows, title),
            *([figures] if key == "whole" else _folds(chapter, every, title, figures)),
        ]
        yield Section(title, blocks)


def _table(chapter: Chapter, rows: list[Row], title: str) -> Block:
    """The corrected share comes first, as a phone shows little more than one column."""
    say, rates = chapter.say, defaultdict(list)
    names = sorted({row["annotator"] for row in chapter["annotator_shares"]} - {OF_THE_FILE})
    numbers = {} if chapter.shows_texts else {name: f"#{at}" for at, name in enumerate(names, 1)}
    for rate in chapter.where("annotator_shares", **_same(rows)) if rows else ():
        name = numbers.get(rate["annotator"], rate["annotator"])
        rates[rate["emotion"], rate["value"]].append(rate | {"annotator": name})
    cells = [
        [
            *(say.emotion(r["emotion"]), r["value"] and group_name(say, r["value"])),
            *(Estimate.of(r, "share"), r["detected_share"], r["labelled"], r["texts"]),
            annotators_rates(say, rates[r["emotion"], r["value"]]),
        ]
        for r in rows
    ]
    return table(say, title, "emotion group share:.1% detected:.1% labelled texts rates", cells, 2)


def _caveats(chapter: Chapter, every: list[Row], rows: list[Row]) -> Iterator[str]:
    say, first = chapter.say, every[0]
    if first["attribute"] and all(row["share"] is None for row in every):
        yield say("shares.lacking.all")
    elif lacking := [row for row in rows if row["share"] is None]:
        groups = list(dict.fromkeys(group_name(say, r["value"]) for r in lacking if r["value"]))
        emotions = say.emotions(list(dict.fromkeys(row["emotion"] for row in lacking)))
        yield say(
            "shares.lacking.groups" if groups else "shares.lacking",
            groups=groups,
            emotions=emotions,
        )
    if unreached := max((r["unreached"] for r in rows if r["share"] is not None), default=0):
        yield say("shares.unreached", share=unreached)
    if first["random_labels"]:
        yield say("shares.declared")
    if hidden := {row["value"] for row in every} - {row["value"] for row in rows}:
        yield say("shares.hidden", count=len(hidden))
    same = chapter.where("shares", attribute=first["attribute"], period=first["period"])
    if others := sorted({row["detector"] for row in same} - {first["detector"]}):
        yield say("shares.others", detector=first["detector"], others=others)
    elif first["attribute"] and first["detector"] != chapter["shares"][0]["detector"]:
        yield say("shares.detector", detector=first["detector"])


def _figures(chapter: Chapter, rows: list[Row], title: str) -> Iterator[Block]:
    say = chapter.say
    if not rows:
        return
    if not rows[0]["attribute"]:
        names = [say.emotion(row["emotion"]) for row in rows]
        yield Figures(
            [Figure(title, share_charts.bars(say, names, rows, share_charts.axis_top(rows)))]
        )
        return
    groups = [row for row in rows if row["emotion"] == rows[0]["emotion"]]
    if is_in_time := bool(rows[0]["period"]):
        dated = [row for row in groups if row["starts_on"]]
        days, texts = (
            np.array(each)
            for each in ([r["starts_on"].toordinal() for r in dated], [r["texts"] for r in dated])
        )
        drawn = [
            row
            for row, is_stray in zip(dated, are_strays(days, texts, rows[0]["period"]), strict=True)
            if not is_stray
        ]
    else:
        drawn = sorted(groups, key=lambda row: -row["texts"])[:_MOST_BARS]
    values = {row["value"] for row in drawn}
    if left := [group_name(say, row["value"]) for row in groups if row["value"] not in values]:
        yield say("shares.not_drawn", groups=left)
    rows, figures = [row for row in rows if row["value"] in values], []
    top = share_charts.axis_top(rows)
    for emotion, each in groupby(rows, lambda row: say.emotion(row["emotion"])):
        own = list(each)
        names = [group_name(say, row["value"]) for row in own]
        svg = (
            share_charts.lines(say, own, top, emotion)
            if is_in_time
            else share_charts.bars(say, names, own, top, emotion)
        )
        is_wide = is_in_time and share_charts.is_long(own)
        figures.append(Figure(title, svg, small=True, wide=is_wide, subject=emotion))
    yield Figures(figures[:_MOST_FIGURES])
    if rest := figures[_MOST_FIGURES:]:
        yield Fold(say("fold.more_emotions", count=len(rest)), [Figures(rest)])


def _folds(chapter: Chapter, rows: list[Row], title: str, figures: Block) -> list[Block]:
    """The tables of shares and tests. That of all pairs may run to many pages, and is not printed."""
    say, tests = chapter.say, _tests(chapter, rows)
    shown = {row["value"] for row in _shown(chapter, rows)}

    def points(row: Row, name: str) -> Estimate:
        ends = (row["low"], row["high"]) if row["p_value"] is not None else (None, None)
        return Estimate(row[name], *ends).times(100)

    def outcome(row: Row) -> list[object]:
        reason = row["untested_because"] and say.name("untested", row["untested_because"])
        return [row["p_value"], row["controls"] and say("shares.annotators"), reason]

    omnibus = ([say.emotion(r["emotion"]), *outcome(r)] for r in tests.omnibus)
    slopes = ([say.emotion(r["emotion"]), points(r, "slope"), *outcome(r)] for r in tests.trends)
    pairs = (
        [
            say.emotion(r["emotion"]),
            *(group_name(say, r[side]) for side in ("value_a", "value_b")),
            points(r, "difference"),
            *outcome(r),
        ]
        for r in tests.differences
        if {r["value_a"], r["value_b"]} <= shown
    )
    rest = "p_holm:p controls untested"
    printed = [
        figures,
        table(say, say("shares.omnibus", title=title), f"emotion {rest}", omnibus),
        table(say, say("shares.trends", title=title), f"emotion slope:.2f {rest}", slopes),
    ]
    of_pairs = table(
        say, say("shares.differences", title=title), f"emotion a b points:.1f {rest}", pairs, 3
    )
    return [
        Fold(say("fold.figures"), printed),
        Fold(say("fold.pairs"), [of_pairs], is_printed=False),
    ]
