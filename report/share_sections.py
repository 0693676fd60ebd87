"""How much of each emotion the corpus holds: overall, by group and over time."""

from collections.abc import Iterator
from itertools import groupby

import numpy as np

from ..core.dates import are_strays
from ..core.measuring import NO_VALUE
from ..core.significance import LEVEL
from . import share_charts
from .blocks import Block, Figure, Figures, Fold, Section, table
from .chapter import LEAST_TEXTS_TO_NAME, Chapter, Row
from .language import Estimate

_MOST_BARS, _MOST_FIGURES, _MOST_FINDINGS, _MOST_HEADLINES = 20, 12, 8, 2


def measurements(chapter: Chapter) -> list[list[Row]]:
    """For the whole corpus and for each way to group it, the rows of the detector last used."""
    found = []
    for _, own in groupby(chapter["shares"], lambda row: (row["attribute"], row["period"])):
        rows = list(own)
        found.append([row for row in rows if row["detector"] == rows[0]["detector"]])
    return found


def _shown(chapter: Chapter, rows: list[Row]) -> list[Row]:
    """Without texts, the small groups go, and as many more as it takes for the totals not to give
    them away."""
    hidden: dict[str, int] = {}
    sizes = {
        row["value"]: row["texts"] for row in rows if row["attribute"] and not chapter.shows_texts
    }
    for value, texts in sorted(sizes.items(), key=lambda each: each[1]):
        if texts < LEAST_TEXTS_TO_NAME or 0 < sum(hidden.values()) < LEAST_TEXTS_TO_NAME:
            hidden[value] = texts
    return [row for row in rows if row["value"] not in hidden]


def _all_tests(chapter: Chapter, rows: list[Row]) -> list[list[Row]]:
    same = {name: rows[0][name] for name in ("detector", "attribute", "period")}
    return [chapter.where(view, **same) for view in ("share_trends", "share_differences")]


def _tests(chapter: Chapter, rows: list[Row]) -> tuple[list[Row], list[Row]]:
    """The trends, and the differences between the groups that may be shown."""
    (trends, differences), shown = (
        _all_tests(chapter, rows),
        {r["value"] for r in _shown(chapter, rows)},
    )
    return trends, [row for row in differences if {row["value_a"], row["value_b"]} <= shown]


def _group(chapter: Chapter, value: str) -> str:
    return chapter.say("shares.no_value") if value == NO_VALUE else value


def _finding(chapter: Chapter, test: Row) -> str:
    say, is_trend = chapter.say, "slope" in test
    estimate = Estimate(test["slope" if is_trend else "difference"], test["low"], test["high"])
    sign = 1 if estimate.value > 0 else -1
    size = say.format_field(
        estimate.times(100 * sign), ".1f" if abs(estimate.value) >= 0.01 else ".3f"
    )
    values = {"emotion": say.emotion(test["emotion"]), "size": size, "p": test["p_value"]}
    if is_trend:
        return say(
            f"shares.{'rose' if sign > 0 else 'fell'}",
            period=say(f"period.{test['period']}"),
            **values,
        )
    higher, lower = [_group(chapter, test[name]) for name in ("value_a", "value_b")][::sign]
    return say("shares.differs", attribute=test["attribute"], higher=higher, lower=lower, **values)


def _significant(tests: list[Row]) -> list[Row]:
    return [test for test in tests if test["p_value"] < LEVEL]


def headlines(chapter: Chapter) -> list[str]:
    say, said = chapter.say, []
    for rows in measurements(chapter):
        if rows[0]["attribute"]:
            trends, differences = map(_significant, _tests(chapter, rows))
            found = [_finding(chapter, test) for test in (trends or differences)[:_MOST_HEADLINES]]
            if found and rows[0]["detector"] != chapter["shares"][0]["detector"]:
                found[-1] += " " + say("shares.detector", detector=rows[0]["detector"])
            said += found
        elif known := sorted(
            (r for r in rows if r["share"] is not None), key=lambda r: -r["share"]
        ):
            shares = [
                say("shares.one", emotion=say.emotion(r["emotion"]), share=Estimate.of(r, "share"))
                for r in known
            ]
            labelled = min(row["labelled"] for row in known)
            key = "counted" if labelled == rows[0]["texts"] else "estimated"
            said.append(
                say(f"shares.{key}", shares=shares, labelled=labelled, detector=rows[0]["detector"])
            )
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
        cells = [
            [
                *(say.emotion(r["emotion"]), r["value"] and _group(chapter, r["value"])),
                *(r["texts"], r["labelled"], r["detected_share"], Estimate.of(r, "share")),
            ]
            for r in rows
        ]
        figures = table(say, title, "emotion group texts labelled detected:.1% share:.1%", cells, 2)
        blocks = [
            say("shares.about", detector=first["detector"]) if key == "whole" else None,
            *_findings(chapter, every),
            *_caveats(chapter, every, rows),
            *_figures(chapter, rows, title),
            figures
            if key == "whole"
            else Fold(say("fold.figures"), [figures, *_test_tables(chapter, every, title)]),
        ]
        yield Section(title, blocks)


def _findings(chapter: Chapter, rows: list[Row]) -> Iterator[str]:
    kinds = zip(
        ("trends", "differences"), _all_tests(chapter, rows), _tests(chapter, rows), strict=True
    )
    for kind, tests, shown in kinds:
        if tests:
            clear = _significant(tests)
            yield from (_finding(chapter, test) for test in _significant(shown)[:_MOST_FINDINGS])
            key = "none" if not clear else "more" if len(clear) > _MOST_FINDINGS else "some"
            yield chapter.say(f"shares.{kind}.{key}", tested=len(tests), count=len(clear))


def _caveats(chapter: Chapter, every: list[Row], rows: list[Row]) -> Iterator[str]:
    say, first = chapter.say, every[0]
    if first["attribute"] and all(row["share"] is None for row in every):
        yield say("shares.lacking.all")
    elif lacking := [row for row in rows if row["share"] is None]:
        groups = list(dict.fromkeys(_group(chapter, r["value"]) for r in lacking if r["value"]))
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
        yield Figures([Figure(title, share_charts.bars(say, names, rows, _top(rows)))])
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
    if left := [_group(chapter, row["value"]) for row in groups if row["value"] not in values]:
        yield say("shares.not_drawn", groups=left)
    rows, figures = [row for row in rows if row["value"] in values], []
    for emotion, each in groupby(rows, lambda row: row["emotion"]):
        own = list(each)
        names = [_group(chapter, row["value"]) for row in own]
        svg = (
            share_charts.lines(say, own, _top(rows))
            if is_in_time
            else share_charts.bars(say, names, own, _top(rows), small=True)
        )
        figures.append(Figure(f"{title}: {say.emotion(emotion)}", svg, small=True))
    yield Figures(figures[:_MOST_FIGURES])
    if rest := figures[_MOST_FIGURES:]:
        yield Fold(say("fold.more_emotions", count=len(rest)), [Figures(rest)])


def _top(rows: list[Row]) -> float:
    """One scale for all emotions."""
    return max(0.05, *(row[name] or 0 for row in rows for name in ("high", "detected_share")))


def _test_tables(chapter: Chapter, rows: list[Row], title: str) -> Iterator[Block]:
    say, (trends, differences) = chapter.say, _tests(chapter, rows)

    def points(row: Row, name: str) -> Estimate:
        return Estimate(row[name], row["low"], row["high"]).times(100)

    slopes = ([say.emotion(r["emotion"]), points(r, "slope"), r["p_value"]] for r in trends)
    yield table(say, say("shares.trends", title=title), "emotion slope:.2f p_holm:p", slopes)
    pairs = (
        [
            say.emotion(r["emotion"]),
            *(_group(chapter, r[n]) for n in ("value_a", "value_b")),
            points(r, "difference"),
            r["p_value"],
        ]
        for r in differences
    )
    yield table(
        say, say("shares.differences", title=title), "emotion a b points:.1f p_holm:p", pairs, 3
    )
