"""The sentences about controls: which results they reverse, and what they leave untested."""

from collections import defaultdict
from collections.abc import Collection, Iterator

from ..core.statistics import ANNOTATOR_CONTROL, SIGNIFICANCE_LEVEL
from .chapter import Row
from .language import Estimate, Words
from .share_sentences import (
    ShareTests,
    attribute_phrase,
    group_name,
    marked_as_exploratory,
)

_MAX_REVERSED_PAIRS = 3
_REASONS = ("too few labels", "collinear")


def named_controls(tests: ShareTests) -> list[str]:
    """Return the attributes that these tests were adjusted for."""
    controls = (name for test in tests.all() for name in test["controls"] or ())
    return [name for name in dict.fromkeys(controls) if name != ANNOTATOR_CONTROL]


def reversals(say: Words, tests: ShareTests, visible_groups: Collection[str]) -> Iterator[str]:
    """Yield the effects whose adjusted and unadjusted estimates have opposite signs.

    Near 0 a sign is chance. So the unadjusted interval must exclude 0, or the adjusted effect be
    significant. A trend that is too short for an interval is stated if one of its pairs is.
    """
    pairs = [
        test
        for test in tests.differences
        if _has_opposite_signs(test, "difference") and _differs_from_zero(test)
    ]
    with_reversed_pair = {test["emotion"] for test in pairs}
    trends = [
        test
        for test in tests.trends
        if _has_opposite_signs(test, "slope")
        and (
            _differs_from_zero(test)
            or (test["low"] is None and test["emotion"] in with_reversed_pair)
        )
    ]
    events = [
        test
        for test in tests.events
        if _has_opposite_signs(test, "estimate") and _differs_from_zero(test)
    ]
    pairs = [test for test in pairs if {test["value_a"], test["value_b"]} <= {*visible_groups}]
    reversed_tests = [
        *((test, "slope", "trend") for test in trends),
        *((test, "estimate", test["change"]) for test in events),
        *((test, "difference", "pair") for test in pairs[:_MAX_REVERSED_PAIRS]),
    ]
    for test, column, kind in reversed_tests:
        subject = say(
            f"controls.subject.{kind}",
            emotion=say.emotion(test["emotion"]),
            attribute=attribute_phrase(say, test),
            period=test["period"] and say(f"period.{test['period']}"),
            day=test.get("event_on"),
            a=kind == "pair" and group_name(say, test["value_a"]),
            b=kind == "pair" and group_name(say, test["value_b"]),
        )
        outcome = "untested"
        if test["p_value"] is not None:
            outcome = "significant" if test["p_value"] < SIGNIFICANCE_LEVEL else "not_significant"
        sentence = say(
            f"controls.reversed.{outcome}",
            controls=named_controls(tests),
            subject=subject,
            unadjusted=_in_points(say, Estimate.of(test, "unadjusted")),
            adjusted=_in_points(say, Estimate.of(test, column)),
            p=test["p_value"],
        )
        if ANNOTATOR_CONTROL in test["controls"]:
            sentence += " " + say("controls.reversed.annotators")
        yield from marked_as_exploratory(say, [sentence]) if test["is_exploratory"] else [sentence]


def _has_opposite_signs(test: Row, column: str) -> bool:
    return (test["unadjusted"] or 0) * (test[column] or 0) < 0


def _differs_from_zero(test: Row) -> bool:
    is_significant = test["p_value"] is not None and test["p_value"] < SIGNIFICANCE_LEVEL
    return is_significant or (test["unadjusted_low"] or 0) * (test["unadjusted_high"] or 0) > 0


def _in_points(say: Words, effect: Estimate | None) -> str:
    assert effect
    points = effect.times(100)
    if points.low is None:
        return say.format_field(points.value, ".2f")
    return say.format_field(points, "points")


def untested(say: Words, tests: ShareTests, visible_groups: Collection[str]) -> Iterator[str]:
    """Yield the groups and trends that get no adjusted test, by reason."""
    for reason in _REASONS:
        emotions_by_groups = defaultdict(list)
        for emotion, groups in _groups_without_a_test(tests, reason).items():
            emotions_by_groups[tuple(sorted(groups & {*visible_groups}))].append(emotion)
        for groups, emotions in emotions_by_groups.items():
            yield say(
                f"controls.{reason}",
                groups=[group_name(say, group) for group in groups]
                or [say("controls.small_groups")],
                emotions=say.emotions(sorted(emotions)),
            )
        if emotions_by_groups and reason == "too few labels" and tests.differences[0]["weight"]:
            yield say("controls.few_hold_the_weight")
        trends = sorted(
            test["emotion"] for test in tests.trends if test["untested_because"] == reason
        )
        if trends:
            why = say.name("untested", reason)
            yield say("controls.no_trend", emotions=say.emotions(trends), reason=why)


def _groups_without_a_test(tests: ShareTests, reason: str) -> dict[str, set[str]]:
    """Return, by emotion, the groups that are in an untested pair and in no tested one."""
    untested_groups, tested_groups = defaultdict(set), defaultdict(set)
    for test in tests.differences:
        pair = {test["value_a"], test["value_b"]}
        if test["untested_because"] == reason:
            untested_groups[test["emotion"]] |= pair
        elif test["untested_because"] not in _REASONS:
            tested_groups[test["emotion"]] |= pair
    return {
        emotion: groups - tested_groups[emotion] or groups
        for emotion, groups in untested_groups.items()
    }
