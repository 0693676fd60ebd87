"""The sentences on shares. The terminal, the Prefect UI and the report all print these."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np

from ..annotation.sheets.records import OF_THE_FILE
from ..core.statistics import LEAST_PERIODS_TO_TEST, LEVEL, MOST_GROUPS_IN_ALL_PAIRS
from ..corpora.attributes import NO_VALUE
from ..corpora.dates import are_strays
from .chapter import Row
from .language import Estimate, Words

_MOST_FINDINGS, _MOST_NAMED_ANNOTATORS = 8, 6


@dataclass(frozen=True)
class ShareTests:
    """Those of one attribute, as rows of their views, the smallest p-values first."""

    omnibus: Sequence[Row]
    trends: Sequence[Row]
    differences: Sequence[Row]


def group_name(say: Words, value: str) -> str:
    return say("shares.no_value") if value == NO_VALUE else value


def overall(say: Words, rows: Sequence[Row], label_origin: str) -> str | None:
    """The whole corpus's shares, each with its own number of labels. None if there is no share."""
    if not (
        known := sorted((r for r in rows if r["share"] is not None), key=lambda r: -r["share"])
    ):
        return None
    is_counted = all(row["labelled"] == row["texts"] for row in known)
    shares = [
        say(
            "shares.one.counted" if is_counted else "shares.one",
            emotion=say.emotion(row["emotion"]),
            share=Estimate.of(row, "share"),
            labelled=row["labelled"],
        )
        for row in known
    ]
    return say(
        "shares.counted" if is_counted else "shares.estimated",
        shares=shares,
        texts=known[0]["texts"],
        by_whom=say(f"shares.by_whom.{label_origin}"),
        detector=known[0]["detector"],
    )


def annotators_rates(say: Words, rates: Sequence[Row]) -> str | None:
    """Of one emotion and group, for a table's cell."""
    if len(rates) > _MOST_NAMED_ANNOTATORS:
        low, high = (pick(row["share"] for row in rates) for pick in (min, max))
        return say("shares.rates.many", count=len(rates), low=low, high=high)
    names = (
        say("shares.of_the_file") if r["annotator"] == OF_THE_FILE else r["annotator"]
        for r in rates
    )
    each = (
        say("shares.rate", name=name, share=row["share"], labelled=row["labelled"])
        for name, row in zip(names, rates, strict=True)
    )
    return "; ".join(each) or None


def significant(tests: Sequence[Row]) -> list[Row]:
    return [test for test in tests if test["p_value"] is not None and test["p_value"] < LEVEL]


def claims(say: Words, tests: ShareTests, shown: Collection[str]) -> list[str]:
    """What is significant: trends, then omnibus tests, then the pairs of groups that may be named."""
    of_many = [test for test in significant(tests.omnibus) if test["compared_groups"] > 2]
    pairs = [
        t for t in significant(tests.differences) if t["value_a"] in shown and t["value_b"] in shown
    ]
    return [
        *(_trend(say, test) for test in significant(tests.trends)),
        *(_any_difference(say, test) for test in of_many),
        *(_difference(say, test) for test in pairs[:_MOST_FINDINGS]),
    ]


def findings(say: Words, tests: ShareTests, shares: Sequence[Row]) -> list[str]:
    """The claims, what was tested in vain or not at all, and what the correction covered.

    `shares` are those of the groups that may be named, by emotion and in order of time.
    """
    return [
        *claims(say, tests, {row["value"] for row in shares}),
        *_what_was_tested(say, tests),
        *_what_was_not(say, tests, shares),
        *_correction(say, tests),
    ]


def _evidence(say: Words, test: Row) -> dict[str, object]:
    adjusted = say("shares.adjusted") if test["controls"] else ""
    return {"emotion": say.emotion(test["emotion"]), "adjusted": adjusted, "p": test["p_value"]}


def _points(say: Words, test: Row, name: str) -> dict[str, str]:
    """Its size and its interval, turned so that the size is positive."""
    points = Estimate(test[name], test["low"], test["high"]).times(100 if test[name] > 0 else -100)
    digits = 1 if points.value >= 1 else 2 if points.value >= 0.1 else 3
    return {key: say.format_field(figure, f".{digits}f") for key, figure in vars(points).items()}


def _trend(say: Words, test: Row) -> str:
    key, period = (
        "shares.rose" if test["slope"] > 0 else "shares.fell",
        say(f"period.{test['period']}"),
    )
    return say(key, period=period, **_points(say, test, "slope"), **_evidence(say, test))


def _any_difference(say: Words, test: Row) -> str:
    key = "shares.varies.periods" if test["period"] else "shares.varies"
    return say(key, attribute=_by(say, test), count=test["compared_groups"], **_evidence(say, test))


def _difference(say: Words, test: Row) -> str:
    names = [group_name(say, test[side]) for side in ("value_a", "value_b")]
    higher, lower = names if test["difference"] > 0 else reversed(names)
    figures = _points(say, test, "difference") | _evidence(say, test)
    return say("shares.differs", attribute=test["attribute"], higher=higher, lower=lower, **figures)


def _by(say: Words, test: Row) -> str:
    if not test["period"]:
        return test["attribute"]
    return say(
        "shares.by_period", period=say(f"period.{test['period']}"), attribute=test["attribute"]
    )


def _series(shares: Sequence[Row], emotion: str) -> list[Row]:
    """The periods that have a share, without those that lie far from the others."""
    dated = [row for row in shares if row["emotion"] == emotion and row["starts_on"]]
    if not dated:
        return []
    days, texts = np.array([(row["starts_on"].toordinal(), row["texts"]) for row in dated]).T
    kept = compress(dated, ~are_strays(days, texts, dated[0]["period"]))
    return [row for row in kept if row["share"] is not None]


def _tested(tests: Sequence[Row]) -> list[Row]:
    return [test for test in tests if test["p_value"] is not None]


def _what_was_tested(say: Words, tests: ShareTests) -> Iterator[str]:
    unlinked = {
        t["emotion"] for t in tests.differences if t["untested_because"] == "unlinked annotators"
    }
    for key, own in (
        ("shares.no_trend", tests.trends),
        (
            "shares.no_difference",
            [test for test in tests.omnibus if test["emotion"] not in unlinked],
        ),
        (
            "shares.no_difference.linked",
            [test for test in tests.omnibus if test["emotion"] in unlinked],
        ),
    ):
        for is_adjusted in (False, True):
            rest = [
                t
                for t in _tested(own)
                if t["p_value"] >= LEVEL and bool(t["controls"]) == is_adjusted
            ]
            if rest:
                emotions = say.emotions(sorted(test["emotion"] for test in rest))
                adjusted = say("shares.adjusted") * is_adjusted
                yield say(key, emotions=emotions, attribute=_by(say, rest[0]), adjusted=adjusted)
    groups = max((test["compared_groups"] for test in significant(tests.omnibus)), default=0)
    if pairs := _tested(tests.differences) if groups > 2 or not tests.omnibus else None:
        yield say("shares.pairs", count=len(significant(pairs)), tested=len(pairs))
        if groups > MOST_GROUPS_IN_ALL_PAIRS:
            yield say("shares.pairs.neighbours" if pairs[0]["period"] else "shares.pairs.largest")


def _what_was_not(say: Words, tests: ShareTests, shares: Sequence[Row]) -> Iterator[str]:
    def lacking(own: Sequence[Row], reason: str) -> list[Row]:
        return [test for test in own if test["untested_because"] == reason]

    if short := {test["emotion"] for test in lacking(tests.trends, "too few periods")}:
        changes = []
        for emotion in sorted(short):
            if len(own := _series(shares, emotion)) > 1:
                ends = {
                    "first": own[0]["share"],
                    "start": own[0]["value"],
                    "last": own[-1]["share"],
                    "end": own[-1]["value"],
                }
                changes.append(say("shares.went", emotion=say.emotion(emotion), **ends))
        if changes and any(test["controls"] for test in tests.trends):
            changes.append(say("shares.went.plain"))
        yield " ".join([say("shares.too_few_periods", least=LEAST_PERIODS_TO_TEST), *changes])
    if unlinked := lacking(tests.differences, "unlinked annotators"):
        pairs = {(test["value_a"], test["value_b"]) for test in unlinked}
        has_trend = lacking(tests.trends, "unlinked annotators")
        yield say("shares.unlinked.trend" if has_trend else "shares.unlinked", count=len(pairs))
    if lacking([*tests.trends, *tests.differences], "outdated"):
        yield say("shares.outdated")


def _correction(say: Words, tests: ShareTests) -> Iterator[str]:
    if not (tested := _tested([*tests.omnibus, *tests.trends, *tests.differences])):
        return
    count, looks = tested[0]["tests_in_run"], tested[0]["looks"]
    said = [say("shares.correction", count=count) if count else say("shares.correction.pairs")]
    said += [say("shares.correction.looks", looks=looks)] * (looks > 1)
    yield " ".join([*said, say("shares.correction.intervals")])
