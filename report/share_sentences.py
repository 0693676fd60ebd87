"""The sentences about shares, which the terminal, the Prefect UI and the report all print."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ..annotation.sheets.records import FILE_ANNOTATOR
from ..core.statistics import (
    ANNOTATOR_CONTROL,
    MAX_GROUPS_FOR_ALL_PAIRS,
    MIN_PERIODS_FOR_TREND,
    SIGNIFICANCE_LEVEL,
)
from ..corpora.attributes import CROSSED_NAME, NO_VALUE
from ..corpora.dates import are_outlying_periods
from .chapter import Row
from .language import Estimate, Words

_MAX_PAIRS_STATED = 8
_MAX_NAMED_ANNOTATORS = 6


@dataclass(frozen=True)
class ShareTests:
    """The tests of one attribute, as rows of their views, with the smallest p-values first."""

    omnibus: Sequence[Row]
    """For each emotion, whether any groups differ."""
    trends: Sequence[Row]
    differences: Sequence[Row]
    """For each emotion, the pairs of groups."""
    events: Sequence[Row]
    """For each emotion and event, the change in level and the change in slope."""

    def all(self) -> list[Row]:
        """Return the tests of every kind."""
        return [*self.omnibus, *self.trends, *self.events, *self.differences]

    def where(self, *, is_exploratory: bool | None) -> "ShareTests":
        """Return the exploratory tests, the hypotheses', or with None those of a run that has neither."""
        return self.filter(lambda test: test["is_exploratory"] is is_exploratory)

    def filter(self, keep: Callable[[Row], bool]) -> "ShareTests":
        """Return the tests of every kind that meet a condition."""
        return ShareTests(**{kind: list(filter(keep, tests)) for kind, tests in vars(self).items()})


def group_name(say: Words, value: str) -> str:
    """Return an attribute's value for display, with words for the texts that have none."""
    return say("shares.no_value") if value == NO_VALUE else value


def inner_name(row: Row, column: str = "value") -> str:
    """Return a group's name without that of its outer group."""
    outer = CROSSED_NAME.format(row["within"], "") if row["within"] else ""
    return row[column].removeprefix(outer)


def without_outlying_periods(rows: Sequence[Row]) -> list[Row]:
    """Keep those of one emotion's rows that have a date, and that are not far from the others."""
    dated = [row for row in rows if row["starts_on"]]
    if not dated:
        return []
    days = np.array([row["starts_on"].toordinal() for row in dated])
    texts = np.array([row["texts"] for row in dated])
    return list(compress(dated, ~are_outlying_periods(days, texts, dated[0]["period"])))


def overall_shares(say: Words, rows: Sequence[Row], label_origin: str) -> str | None:
    """State the whole corpus's shares, largest first. Return None if there is no share."""
    known = [row for row in rows if row["share"] is not None]
    if not known:
        return None
    known.sort(key=lambda row: -row["share"])
    is_fully_labelled = all(row["labelled"] == row["texts"] for row in known)
    shares = [
        say(
            "shares.one.counted" if is_fully_labelled else "shares.one",
            emotion=say.emotion(row["emotion"]),
            share=Estimate.of(row, "share"),
            labelled=row["labelled"],
        )
        for row in known
    ]
    sentence = say(
        "shares.counted" if is_fully_labelled else "shares.estimated",
        shares=shares,
        texts=known[0]["texts"],
        by_whom=say(f"shares.by_whom.{label_origin}"),
        detector=known[0]["detector"],
    )
    weight = known[0]["weight"]
    return say("shares.weighted.overall", weight=weight, sentence=sentence) if weight else sentence


def annotator_rates(say: Words, rates: Sequence[Row]) -> str | None:
    """Return a table cell with each annotator's rate of one emotion in one group, or their range."""
    if len(rates) > _MAX_NAMED_ANNOTATORS:
        shares = [row["share"] for row in rates]
        return say("shares.rates.many", count=len(rates), low=min(shares), high=max(shares))
    parts = []
    for row in rates:
        name = say("shares.of_the_file") if row["annotator"] == FILE_ANNOTATOR else row["annotator"]
        parts.append(say("shares.rate", name=name, share=row["share"], labelled=row["labelled"]))
    return "; ".join(parts) or None


def claims(say: Words, tests: ShareTests, visible_groups: Collection[str]) -> list[str]:
    """State what is significant, and how each hypothesis came out. Exploratory results come last."""
    exploratory = _claims(say, tests.where(is_exploratory=True), visible_groups)
    return [
        *_claims(say, tests.where(is_exploratory=None), visible_groups),
        *_claims(say, tests.where(is_exploratory=False), visible_groups),
        *_unsupported_hypotheses(say, tests, visible_groups),
        *marked_as_exploratory(say, exploratory),
    ]


def hypothesis_tests(say: Words, tests: ShareTests) -> list[tuple[str, Row]]:
    """Return the tests that belong to hypotheses, apart from pairs, each with a phrase for it."""
    return [
        (
            say(
                f"hypothesis.{test['change'] if kind == 'event' else kind}",
                emotion=say.emotion(test["emotion"]),
                attribute=attribute_phrase(say, test),
                day=test.get("event_on"),
            ),
            test,
        )
        for kind, rows in (
            ("omnibus", tests.omnibus),
            ("trend", tests.trends),
            ("event", tests.events),
        )
        for test in rows
        if test["is_exploratory"] is False
    ]


def _unsupported_hypotheses(
    say: Words, tests: ShareTests, visible_groups: Collection[str]
) -> Iterator[str]:
    """Yield the hypotheses that were not tested and, with their figures, those not significant."""
    for phrase, test in hypothesis_tests(say, tests):
        if test["p_value"] is None:
            reason = say.name("untested", test["untested_because"])
            yield say("hypothesis.untested", phrase=phrase, reason=reason)
        elif test["p_value"] >= SIGNIFICANCE_LEVEL:
            effect = _signed_effect(say, test, tests.differences, visible_groups)
            yield say(
                "hypothesis.not_significant",
                phrase=phrase,
                effect=effect,
                **_test_fields(say, test),
            )


def _signed_effect(
    say: Words, test: Row, differences: Sequence[Row], visible_groups: Collection[str]
) -> str:
    """State a test's estimate with its interval. An omnibus test has one only if it has one pair."""
    if test.get("low") is not None:
        points = Estimate.of(test, "estimate" if test.get("event_on") else "slope")
        key = "hypothesis.effect" if test.get("change") == "level" else "hypothesis.effect.slope"
        assert points
        return say(key, period=say(f"period.{test['period']}"), **vars(points.times(100)))
    pairs = [pair for pair in _tested(differences) if pair["emotion"] == test["emotion"]]
    if len(pairs) != 1 or not {pairs[0]["value_a"], pairs[0]["value_b"]} <= {*visible_groups}:
        return ""
    (pair,) = pairs
    points = Estimate(pair["difference"], pair["low"], pair["high"]).times(100)
    a, b = group_name(say, pair["value_a"]), group_name(say, pair["value_b"])
    return say("hypothesis.effect.pair", a=a, b=b, **vars(points))


def marked_as_exploratory(say: Words, sentences: Iterable[str]) -> list[str]:
    """Start each sentence with the word for a test that belongs to no hypothesis."""
    return [say("shares.exploratory", sentence=sentence) for sentence in sentences]


def _claims(say: Words, tests: ShareTests, visible_groups: Collection[str]) -> list[str]:
    """State the significant changes at events, trends, omnibus tests and pairs of visible groups."""
    # Of two groups, the pair's sentence says all that the omnibus test does.
    omnibus = [test for test in _significant(tests.omnibus) if test["compared_groups"] > 2]
    pairs = [
        test
        for test in _significant(tests.differences)
        if test["value_a"] in visible_groups and test["value_b"] in visible_groups
    ]
    return [
        *(_event_claim(say, test) for test in _significant(tests.events)),
        *(_trend_claim(say, test) for test in _significant(tests.trends)),
        *(_omnibus_claim(say, test) for test in omnibus),
        *(_pair_claim(say, test) for test in pairs[:_MAX_PAIRS_STATED]),
    ]


def other_results(say: Words, tests: ShareTests, shares: Sequence[Row]) -> list[str]:
    """State what was not significant, and what was not tested.

    `shares` are the rows of the groups that may be named, by emotion and in order of time.
    """
    exploratory_nulls = _null_results(say, tests.where(is_exploratory=True))
    return [
        *_null_results(say, tests.where(is_exploratory=None)),
        *marked_as_exploratory(say, exploratory_nulls),
        *_pair_counts(say, tests),
        *_untested(say, tests, shares),
    ]


def _tested(tests: Sequence[Row]) -> list[Row]:
    return [test for test in tests if test["p_value"] is not None]


def _significant(tests: Sequence[Row]) -> list[Row]:
    return [test for test in _tested(tests) if test["p_value"] < SIGNIFICANCE_LEVEL]


def _untested_because(tests: Sequence[Row], reason: str) -> list[Row]:
    return [test for test in tests if test["untested_because"] == reason]


def control_names(say: Words, controls: Sequence[str]) -> list[str]:
    """Return what a test was adjusted for, for display."""
    return [say("shares.annotators") if name == ANNOTATOR_CONTROL else name for name in controls]


def _adjusted_for(say: Words, controls: Sequence[str] | None) -> str:
    return say("shares.adjusted", controls=control_names(say, controls)) if controls else ""


def _controls(test: Row) -> tuple[str, ...]:
    return tuple(test["controls"] or ())


def _test_fields(say: Words, test: Row) -> dict[str, object]:
    """Return the fields that the templates of all claims have."""
    adjusted = _adjusted_for(say, test["controls"])
    return {"emotion": say.emotion(test["emotion"]), "adjusted": adjusted, "p": test["p_value"]}


def _effect_fields(say: Words, test: Row, column: str) -> dict[str, str]:
    """Format an effect and its interval in percentage points, with the sign that makes it positive."""
    effect = Estimate(test[column], test["low"], test["high"])
    points = effect.times(100 if effect.value > 0 else -100)
    if points.value >= 1:
        spec = ".1f"
    elif points.value >= 0.1:
        spec = ".2f"
    else:
        spec = ".3f"
    return {name: say.format_field(figure, spec) for name, figure in vars(points).items()}


def attribute_phrase(say: Words, test: Row) -> str:
    """Name what the texts were grouped by: an attribute, or a period of it."""
    if not test["period"]:
        return test["attribute"]
    period = say(f"period.{test['period']}")
    return say("shares.by_period", period=period, attribute=test["attribute"])


def _trend_claim(say: Words, test: Row) -> str:
    return say(
        "shares.rose" if test["slope"] > 0 else "shares.fell",
        period=say(f"period.{test['period']}"),
        **_effect_fields(say, test, "slope"),
        **_test_fields(say, test),
    )


def _event_claim(say: Words, test: Row) -> str:
    return say(
        f"shares.event.{test['change']}.{'rose' if test['estimate'] > 0 else 'fell'}",
        day=test["event_on"],
        attribute=attribute_phrase(say, test),
        period=say(f"period.{test['period']}"),
        **_effect_fields(say, test, "estimate"),
        **_test_fields(say, test),
    )


def _unchanged_at_events(say: Words, tests: Sequence[Row]) -> Iterator[str]:
    """Yield, for each event and kind of change, the emotions whose test was not significant."""
    emotions = defaultdict(list)
    for test in _tested(tests):
        if test["p_value"] >= SIGNIFICANCE_LEVEL:
            emotions[test["event_on"], test["change"], _controls(test)].append(test["emotion"])
    for (day, change, controls), names in sorted(emotions.items()):
        yield say(
            f"shares.event.{change}.none",
            day=day,
            emotions=say.emotions(sorted(names)),
            adjusted=_adjusted_for(say, controls),
        )


def _untested_events(say: Words, tests: Sequence[Row]) -> Iterator[str]:
    """Yield the events that could not be tested, and why."""
    emotions = defaultdict(set)
    for test in tests:
        if test["untested_because"]:
            emotions[test["event_on"], test["untested_because"]].add(test["emotion"])
    for (day, reason), names in sorted(emotions.items()):
        yield say(
            f"shares.event.{reason}",
            day=day,
            emotions=say.emotions(sorted(names)),
            least=MIN_PERIODS_FOR_TREND,
        )


def _omnibus_claim(say: Words, test: Row) -> str:
    return say(
        "shares.varies.periods" if test["period"] else "shares.varies",
        attribute=attribute_phrase(say, test),
        count=test["compared_groups"],
        **_test_fields(say, test),
    )


def _pair_claim(say: Words, test: Row) -> str:
    names = [group_name(say, test["value_a"]), group_name(say, test["value_b"])]
    higher, lower = names if test["difference"] > 0 else reversed(names)
    return say(
        "shares.differs",
        attribute=test["attribute"],
        higher=higher,
        lower=lower,
        **_effect_fields(say, test, "difference"),
        **_test_fields(say, test),
    )


def _null_results(say: Words, tests: ShareTests) -> Iterator[str]:
    """Yield the emotions whose event, trend or omnibus test was run and was not significant."""
    yield from _unchanged_at_events(say, tests.events)
    # For these emotions, the omnibus test covers only the groups that share annotators.
    unlinked = {
        test["emotion"] for test in _untested_because(tests.differences, "unlinked annotators")
    }
    tests_by_key = {
        "shares.no_trend": tests.trends,
        "shares.no_difference": [test for test in tests.omnibus if test["emotion"] not in unlinked],
        "shares.no_difference.linked": [
            test for test in tests.omnibus if test["emotion"] in unlinked
        ],
    }
    for key, family in tests_by_key.items():
        not_significant = [
            test for test in _tested(family) if test["p_value"] >= SIGNIFICANCE_LEVEL
        ]
        for controls in sorted(set(map(_controls, not_significant))):
            alike = [test for test in not_significant if _controls(test) == controls]
            yield say(
                key,
                emotions=say.emotions(sorted(test["emotion"] for test in alike)),
                attribute=attribute_phrase(say, alike[0]),
                adjusted=_adjusted_for(say, controls),
            )


def _pair_counts(say: Words, tests: ShareTests) -> Iterator[str]:
    """Yield how many pairs of groups differ and, if not all pairs were tested, which were."""
    groups = max((test["compared_groups"] for test in _significant(tests.omnibus)), default=0)
    if tests.omnibus and groups <= 2:
        return
    pairs = _tested(tests.differences)
    if not pairs:
        return
    yield say("shares.pairs", count=len(_significant(pairs)), tested=len(pairs))
    if groups > MAX_GROUPS_FOR_ALL_PAIRS:
        yield say("shares.pairs.neighbours" if pairs[0]["period"] else "shares.pairs.largest")


def _untested(say: Words, tests: ShareTests, shares: Sequence[Row]) -> Iterator[str]:
    """Yield which tests could not be run, and why."""
    yield from _untested_events(say, tests.events)
    too_short = {test["emotion"] for test in _untested_because(tests.trends, "too few periods")}
    if too_short:
        changes = list(_first_to_last_changes(say, shares, sorted(too_short)))
        controls = max(map(_controls, tests.trends), key=len)
        if changes and controls:
            changes.append(say("shares.went.plain", controls=control_names(say, controls)))
        yield " ".join([say("shares.too_few_periods", least=MIN_PERIODS_FOR_TREND), *changes])
    unlinked = _untested_because(tests.differences, "unlinked annotators")
    if unlinked:
        pairs = {(test["value_a"], test["value_b"]) for test in unlinked}
        affects_trend = _untested_because(tests.trends, "unlinked annotators")
        yield say("shares.unlinked.trend" if affects_trend else "shares.unlinked", count=len(pairs))
    if _untested_because([*tests.trends, *tests.differences], "outdated"):
        yield say("shares.outdated")


def _first_to_last_changes(say: Words, shares: Sequence[Row], emotions: list[str]) -> Iterator[str]:
    """Yield each emotion's share in its first and last period, without claiming a trend."""
    for emotion in emotions:
        periods = without_outlying_periods([row for row in shares if row["emotion"] == emotion])
        series = [row for row in periods if row["share"] is not None]
        if len(series) > 1:
            yield say(
                "shares.went",
                emotion=say.emotion(emotion),
                first=series[0]["share"],
                start=series[0]["value"],
                last=series[-1]["share"],
                end=series[-1]["value"],
            )


def correction(say: Words, tests: ShareTests) -> Iterator[str]:
    """Yield how the p-values were corrected for multiple tests and for repeated looks."""
    tested = _tested(tests.all())
    if not tested:
        return
    count = tested[0]["tests_in_run"]
    looks = tested[0]["looks"]
    hypothesis_count = tested[0]["hypotheses_in_run"]
    if hypothesis_count:
        sentences = [say("shares.correction.hypotheses", hypotheses=hypothesis_count, count=count)]
    else:
        sentences = [say("shares.correction" if count else "shares.correction.pairs", count=count)]
    if looks > 1:
        sentences.append(say("shares.correction.looks", looks=looks))
    sentences.append(say("shares.correction.intervals"))
    yield " ".join(sentences)
