"""The sections on each emotion's share of the corpus: overall, by group and over time.

A measurement here is a list of rows of `chapter["shares"]`: one detector's shares for one way of
grouping the texts, ordered by emotion and then by group.
"""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from itertools import groupby

from ..annotation.sheets.records import FILE_ANNOTATOR
from . import share_charts
from .blocks import Block, Collapsible, Figure, Figures, Section, Table, table
from .chapter import MIN_TEXTS_TO_NAME, Chapter, Row
from .language import Estimate, Words
from .share_sentences import (
    ShareTests,
    annotator_rates,
    claims,
    findings,
    group_name,
    overall_shares,
    without_outlying_periods,
)

_MAX_BARS = 20
_MAX_OPEN_FIGURES = 12
_MAX_HEADLINES = 2  # For each attribute.


def measurements(chapter: Chapter) -> list[list[Row]]:
    """Return the latest detector's measurement of the whole corpus, and of each way to group it."""
    latest = []
    for _, group in groupby(chapter["shares"], lambda row: (row["attribute"], row["period"])):
        rows = list(group)
        latest.append([row for row in rows if row["detector"] == rows[0]["detector"]])
    return latest


def headlines(chapter: Chapter) -> list[str]:
    """Return the main findings about shares, for the chapter's opening."""
    say = chapter.say
    sentences = []
    for measurement in measurements(chapter):
        first = measurement[0]
        if not first["attribute"]:
            sentences += _overall_headlines(chapter, measurement)
            continue
        visible_groups = {row["value"] for row in _visible_rows(chapter, measurement)}
        top_claims = claims(say, _tests(chapter, measurement), visible_groups)[:_MAX_HEADLINES]
        if top_claims and first["detector"] != chapter["shares"][0]["detector"]:
            top_claims[-1] += " " + say("shares.detector", detector=first["detector"])
        sentences += top_claims
    return sentences


def _overall_headlines(chapter: Chapter, measurement: list[Row]) -> list[str]:
    """State the whole corpus's shares, or why there are only uncorrected counts."""
    say = chapter.say
    sentence = overall_shares(say, measurement, chapter.corpus["label_origin"])
    if sentence:
        return [sentence]
    sentences = [say("shares.uncorrected", detector=measurement[0]["detector"])]
    # Labels without a share mean that the corpus has grown too far beyond the sampled texts.
    unreached = [row["unreached"] for row in measurement if row["labelled"]]
    if unreached:
        sentences.append(say("shares.outgrown", share=min(unreached)))
    return sentences


def share_sections(chapter: Chapter) -> Iterator[Section]:
    """Yield a section for the whole corpus, and one for each attribute that it was measured by."""
    say = chapter.say
    for measurement in measurements(chapter):
        first = measurement[0]
        visible = _visible_rows(chapter, measurement)
        title = _title(say, first)
        tests = _tests(chapter, measurement)
        body = [
            *findings(say, tests, visible),
            *_caveats(chapter, measurement, visible),
            *_figures(say, visible, title, sorted({test["event_on"] for test in tests.events})),
        ]
        share_table = _share_table(chapter, visible, title)
        if first["attribute"]:
            tables = _collapsed_tables(say, tests, visible, title, share_table)
            yield Section(title, [*body, *tables])
            continue
        about = [say("shares.about", detector=first["detector"])]
        if _related_rows(chapter, "annotator_shares", measurement):
            about.append(say("shares.their_view"))
        yield Section(title, [*about, *body, share_table])


def _title(say: Words, row: Row) -> str:
    if row["period"]:
        period = say(f"period.{row['period']}")
        return say("shares.title.by_period", attribute=row["attribute"], period=period)
    if row["attribute"]:
        return say("shares.title.by", attribute=row["attribute"])
    return say("shares.title.whole")


def _visible_rows(chapter: Chapter, measurement: list[Row]) -> list[Row]:
    """Drop the groups that a report without texts must hide.

    Those are the small groups, and as many of the next smallest as it takes to keep a reader from
    deriving a small group's figures from the totals.
    """
    if chapter.shows_texts:
        return measurement
    sizes = {row["value"]: row["texts"] for row in measurement if row["attribute"]}
    hidden = set()
    hidden_texts = 0
    for value in sorted(sizes, key=lambda value: sizes[value]):
        if sizes[value] < MIN_TEXTS_TO_NAME or 0 < hidden_texts < MIN_TEXTS_TO_NAME:
            hidden.add(value)
            hidden_texts += sizes[value]
    return [row for row in measurement if row["value"] not in hidden]


def _related_rows(chapter: Chapter, view: str, measurement: list[Row]) -> list[Row]:
    """Return the rows of another view that belong to a measurement."""
    first = measurement[0]
    return chapter.where(
        view, detector=first["detector"], attribute=first["attribute"], period=first["period"]
    )


def _tests(chapter: Chapter, measurement: list[Row]) -> ShareTests:
    return ShareTests(
        omnibus=_related_rows(chapter, "share_omnibus_tests", measurement),
        trends=_related_rows(chapter, "share_trends", measurement),
        differences=_related_rows(chapter, "share_differences", measurement),
        events=_related_rows(chapter, "share_events", measurement),
    )


def _share_table(chapter: Chapter, visible: list[Row], title: str) -> Table | None:
    """Tabulate the shares. The corrected one comes first, as a phone shows little more than that."""
    if not visible:
        return None
    say = chapter.say
    aliases = _annotator_aliases(chapter)
    rates = defaultdict(list)
    for rate in _related_rows(chapter, "annotator_shares", visible):
        name = aliases.get(rate["annotator"], rate["annotator"])
        rates[rate["emotion"], rate["value"]].append(rate | {"annotator": name})
    rows = [
        [
            say.emotion(row["emotion"]),
            row["value"] and group_name(say, row["value"]),
            Estimate.of(row, "share"),
            row["detected_share"],
            row["labelled"],
            row["texts"],
            annotator_rates(say, rates[row["emotion"], row["value"]]),
        ]
        for row in visible
    ]
    columns = "emotion group share:.1% detected:.1% labelled texts rates"
    return table(say, title, columns, rows, label_columns=2)


def _annotator_aliases(chapter: Chapter) -> dict[str, str]:
    """Return the numbers that replace annotators' names in a report without texts."""
    if chapter.shows_texts:
        return {}
    names = sorted({row["annotator"] for row in chapter["annotator_shares"]} - {FILE_ANNOTATOR})
    return {name: f"#{number}" for number, name in enumerate(names, 1)}


def _caveats(chapter: Chapter, measurement: list[Row], visible: list[Row]) -> Iterator[str]:
    """Yield which shares are missing or hidden, what they assume, and which detector gave them."""
    say = chapter.say
    first = measurement[0]
    lacking = [row for row in visible if row["share"] is None]
    if first["attribute"] and all(row["share"] is None for row in measurement):
        yield say("shares.lacking.all")
    elif lacking:
        groups = [group_name(say, row["value"]) for row in lacking if row["value"]]
        emotions = list(dict.fromkeys(row["emotion"] for row in lacking))
        yield say(
            "shares.lacking.groups" if groups else "shares.lacking",
            groups=list(dict.fromkeys(groups)),
            emotions=say.emotions(emotions),
        )
    unreached = max((row["unreached"] for row in visible if row["share"] is not None), default=0)
    if unreached:
        yield say("shares.unreached", share=unreached)
    if first["random_labels"]:
        yield say("shares.declared")
    hidden = {row["value"] for row in measurement} - {row["value"] for row in visible}
    if hidden:
        yield say("shares.hidden", count=len(hidden))
    same_grouping = chapter.where("shares", attribute=first["attribute"], period=first["period"])
    other_detectors = sorted({row["detector"] for row in same_grouping} - {first["detector"]})
    if other_detectors:
        yield say("shares.others", detector=first["detector"], others=other_detectors)
    elif first["attribute"] and first["detector"] != chapter["shares"][0]["detector"]:
        yield say("shares.detector", detector=first["detector"])


def _figures(say: Words, visible: list[Row], title: str, events: list[date]) -> Iterator[Block]:
    """Yield one bar chart for the whole corpus, or else a figure of the groups for each emotion."""
    if not visible:
        return
    first = visible[0]
    if not first["attribute"]:
        names = [say.emotion(row["emotion"]) for row in visible]
        svg = share_charts.bar_chart(say, names, visible, share_charts.axis_top(visible))
        yield Figures([Figure(title, svg)])
        return

    groups = [row for row in visible if row["emotion"] == first["emotion"]]
    if first["period"]:
        drawn = without_outlying_periods(groups)
    else:
        drawn = sorted(groups, key=lambda row: -row["texts"])[:_MAX_BARS]
    drawn_values = {row["value"] for row in drawn}
    not_drawn = [
        group_name(say, row["value"]) for row in groups if row["value"] not in drawn_values
    ]
    if not_drawn:
        yield say("shares.not_drawn", groups=not_drawn)

    rows = [row for row in visible if row["value"] in drawn_values]
    top = share_charts.axis_top(rows)
    figures = [
        _emotion_figure(say, list(emotion_rows), top, title, emotion, events)
        for emotion, emotion_rows in groupby(rows, lambda row: say.emotion(row["emotion"]))
    ]
    yield Figures(figures[:_MAX_OPEN_FIGURES])
    collapsed = figures[_MAX_OPEN_FIGURES:]
    if collapsed:
        yield Collapsible(
            say("collapsed.more_emotions", count=len(collapsed)), [Figures(collapsed)]
        )


def _emotion_figure(
    say: Words, rows: list[Row], top: float, title: str, emotion: str, events: list[date]
) -> Figure:
    if rows[0]["period"]:
        svg = share_charts.time_series(say, rows, top, emotion, events)
        is_wide = share_charts.is_long_series(rows)
        return Figure(title, svg, small=True, wide=is_wide, subject=emotion)
    names = [group_name(say, row["value"]) for row in rows]
    svg = share_charts.bar_chart(say, names, rows, top, emotion)
    return Figure(title, svg, small=True, subject=emotion)


def _collapsed_tables(
    say: Words, tests: ShareTests, visible: list[Row], title: str, share_table: Table | None
) -> list[Block]:
    """Return the tables of shares and tests. That of all pairs may fill pages, so it is not printed."""
    result_columns = "p_holm:p exploratory controls untested"

    rows = [[say.emotion(test["emotion"]), *_result_cells(say, test)] for test in tests.omnibus]
    omnibus = table(say, say("shares.omnibus", title=title), f"emotion {result_columns}", rows)

    rows = [
        [say.emotion(test["emotion"]), _in_points(test, "slope"), *_result_cells(say, test)]
        for test in tests.trends
    ]
    columns = f"emotion slope:.2f {result_columns}"
    trends = table(say, say("shares.trends", title=title), columns, rows)

    rows = [
        [
            say.emotion(test["emotion"]),
            test["event_on"],
            say(f"change.{test['change']}"),
            None if test["estimate"] is None else _in_points(test, "estimate"),
            *_result_cells(say, test),
        ]
        for test in tests.events
    ]
    columns = f"emotion event change effect:.2f {result_columns}"
    events = table(say, say("shares.events", title=title), columns, rows, label_columns=3)

    visible_groups = {row["value"] for row in visible}
    rows = [
        [
            say.emotion(test["emotion"]),
            group_name(say, test["value_a"]),
            group_name(say, test["value_b"]),
            _in_points(test, "difference"),
            *_result_cells(say, test),
        ]
        for test in tests.differences
        if {test["value_a"], test["value_b"]} <= visible_groups
    ]
    columns = f"emotion a b points:.1f {result_columns}"
    pairs = table(say, say("shares.differences", title=title), columns, rows, label_columns=3)
    return [
        Collapsible(say("collapsed.figures"), [share_table, omnibus, trends, events]),
        Collapsible(say("collapsed.pairs"), [pairs], is_printed=False),
    ]


def _in_points(test: Row, column: str) -> Estimate:
    """Return an effect in percentage points, with its interval only if it was tested."""
    if test["p_value"] is None:
        return Estimate(test[column], None, None).times(100)
    return Estimate(test[column], test["low"], test["high"]).times(100)


def _result_cells(say: Words, test: Row) -> list[object]:
    """Return a test's p-value, whether it is exploratory, what it controls for, and why it was not run."""
    controls = test["controls"] and say("shares.annotators")
    reason = test["untested_because"] and say.name("untested", test["untested_because"])
    return [test["p_value"], test["is_exploratory"], controls, reason]
