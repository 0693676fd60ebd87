"""The sections on each emotion's share of the corpus: overall, by group and over time.

A measurement here is a list of rows of `chapter["shares"]`: one detector's shares for one way of
grouping the texts, ordered by emotion and then by group.
"""

from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from operator import itemgetter

from ..annotation.sheets.records import FILE_ANNOTATOR
from .blocks import Block, Section, Table, table
from .chapter import BREAKDOWN_COLUMNS, Chapter, Row
from .coefficients import coefficient_tables, untested_controls
from .language import Estimate, Words
from .share_figures import share_figures
from .share_findings import claims, findings, reversals
from .share_sentences import (
    ShareTests,
    annotator_rates,
    group_name,
    overall_shares,
)
from .share_test_tables import collapsed_tables
from .small_groups import visible_rows
from .word_sections import word_blocks

_MAX_HEADLINES = 2  # For each attribute.


def measurements(chapter: Chapter) -> list[list[Row]]:
    """Return the latest detector's measurement of the whole corpus, and of each way to group it."""
    latest = []
    for _, group in groupby(chapter["shares"], itemgetter(*BREAKDOWN_COLUMNS)):
        rows = list(group)
        latest.append([row for row in rows if row["detector"] == rows[0]["detector"]])
    return latest


def headlines(chapter: Chapter) -> list[str]:
    """Return the main findings about shares, for the chapter's opening. Any reversal comes first."""
    say = chapter.say
    leads, sentences = [], []
    for measurement in measurements(chapter):
        first = measurement[0]
        if not first["attribute"]:
            sentences += _overall_headlines(chapter, measurement)
            continue
        tests, visible = (
            _tests(chapter, measurement),
            visible_rows(measurement, chapter.shows_texts),
        )
        leads += reversals(say, tests, visible)[:_MAX_HEADLINES]
        top_claims = claims(say, tests, visible)[:_MAX_HEADLINES]
        if top_claims and first["detector"] != chapter["shares"][0]["detector"]:
            top_claims[-1] += " " + say("shares.detector", detector=first["detector"])
        sentences += top_claims
    return leads + sentences


def _overall_headlines(chapter: Chapter, measurement: list[Row]) -> list[str]:
    """State the whole corpus's shares, or why there are only uncorrected counts."""
    say = chapter.say
    sentence = overall_shares(say, measurement, chapter.corpus["label_origin"])
    if sentence:
        return [sentence]
    sentences = [say("shares.uncorrected", detector=measurement[0]["detector"])]
    # Labels without a share mean that the corpus has grown too far beyond the sampled texts.
    unreached = [row["unreached"] for row in measurement if row["labelled"]]
    weight = measurement[0]["weight"]
    if weight:
        sentences[0] = say("shares.weighted", weight=weight, sentence=sentences[0])
    if unreached and weight:
        sentences.append(say("shares.outgrown.weighted", weight=weight))
    elif unreached:
        sentences.append(say("shares.outgrown", share=min(unreached)))
    return sentences


def share_sections(chapter: Chapter) -> Iterator[Section]:
    """Yield a section for the whole corpus, and one for each attribute that it was measured by."""
    say = chapter.say
    for measurement in measurements(chapter):
        first = measurement[0]
        visible = visible_rows(measurement, chapter.shows_texts)
        title = _title(say, first)
        tests = _tests(chapter, measurement)
        body = [
            *findings(say, tests, visible),
            *_caveats(chapter, measurement, visible),
            *share_figures(
                say, visible, title, sorted({test["event_on"] for test in tests.events})
            ),
        ]
        share_table = _share_table(chapter, visible, title)
        words = word_blocks(chapter, measurement, title)
        if first["attribute"]:
            tables = collapsed_tables(say, tests, visible, title, share_table)
            yield Section(
                title, [*body, *_regression(chapter, measurement, title), *tables, *words]
            )
            continue
        about = [say("shares.about", detector=first["detector"])]
        if chapter.of_measurement("annotator_shares", measurement):
            about.append(say("shares.their_view"))
        yield Section(title, [*about, *body, share_table, *words])


def _regression(chapter: Chapter, measurement: list[Row], title: str) -> list[Block]:
    """Return the tables of coefficients. Those of periods are left to the trend and the figure."""
    say = chapter.say
    rows = chapter.of_measurement("share_coefficients", measurement)
    visible_groups = {row["value"] for row in visible_rows(measurement, chapter.shows_texts)}
    shown = [
        row
        for row in rows
        if row["is_control"]
        or (not row["period"] and {row["category"], row["reference"]} <= visible_groups)
    ]
    tables = coefficient_tables(say, shown, title)
    return [
        *([say("controls.table.about"), *tables] if tables else []),
        *untested_controls(say, rows, names_categories=chapter.shows_texts),
    ]


def _title(say: Words, row: Row) -> str:
    title = _title_without_weight(say, row)
    return (
        say("shares.title.weighted", title=title, weight=row["weight"]) if row["weight"] else title
    )


def _title_without_weight(say: Words, row: Row) -> str:
    if row["period"]:
        period = say(f"period.{row['period']}")
        return say("shares.title.by_period", attribute=row["attribute"], period=period)
    if row["attribute"]:
        return say("shares.title.by", attribute=row["attribute"])
    return say("shares.title.whole")


def _tests(chapter: Chapter, measurement: list[Row]) -> ShareTests:
    return ShareTests(
        omnibus=chapter.of_measurement("share_omnibus_tests", measurement),
        trends=chapter.of_measurement("share_trends", measurement),
        differences=chapter.of_measurement("share_differences", measurement),
        events=chapter.of_measurement("share_events", measurement),
    )


def _share_table(chapter: Chapter, visible: list[Row], title: str) -> Table | None:
    """Tabulate the shares. The corrected one comes first, as a phone shows little more than that."""
    if not visible:
        return None
    say = chapter.say
    aliases = _annotator_aliases(chapter)
    rates = defaultdict(list)
    for rate in chapter.of_measurement("annotator_shares", visible):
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
        key = "shares.unreached.weighted" if first["weight"] else "shares.unreached"
        yield say(key, share=unreached, weight=first["weight"])
    if first["random_labels"]:
        yield say("shares.declared")
    hidden = {row["value"] for row in measurement} - {row["value"] for row in visible}
    if hidden:
        yield say("shares.hidden", count=len(hidden))
    same_grouping = chapter.where("shares", **{name: first[name] for name in BREAKDOWN_COLUMNS})
    other_detectors = sorted({row["detector"] for row in same_grouping} - {first["detector"]})
    if other_detectors:
        yield say("shares.others", detector=first["detector"], others=other_detectors)
    elif first["attribute"] and first["detector"] != chapter["shares"][0]["detector"]:
        yield say("shares.detector", detector=first["detector"])
