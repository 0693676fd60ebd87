"""Putting the sentences about one breakdown in order, and saying which texts each one is about."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from ..corpora.attributes import CROSSED_WITH
from . import control_sentences, share_sentences
from .chapter import Row
from .language import Words
from .share_sentences import ShareTests, group_name, inner_name

_MAX_OUTER_GROUPS_IN_FULL = 6


def reversals(say: Words, tests: ShareTests, shares: Sequence[Row]) -> list[str]:
    """State the results whose sign the controls reverse. `shares` are as for `findings`."""
    return _in_each_outer_group(control_sentences.reversals, say, tests, shares)


def claims(say: Words, tests: ShareTests, shares: Sequence[Row]) -> list[str]:
    """State what is significant, and how each hypothesis came out."""
    return _in_each_outer_group(share_sentences.claims, say, tests, shares)


def _in_each_outer_group(
    state: Callable[[Words, ShareTests, set[str]], Iterable[str]],
    say: Words,
    tests: ShareTests,
    shares: Sequence[Row],
) -> list[str]:
    return [
        sentence
        for own_tests, own_shares in _by_outer_group(tests, shares)
        for sentence in _qualified(say, own_shares, state(say, own_tests, _values(own_shares)))
    ]


def findings(say: Words, tests: ShareTests, shares: Sequence[Row]) -> list[str]:
    """State any reversals, the claims, what was not significant or not tested, and the correction.

    `shares` are the rows of the groups that may be named, by emotion and in order of time.
    """
    sentences = [*reversals(say, tests, shares), *claims(say, tests, shares)]
    parts = list(_by_outer_group(tests, shares))
    for own_tests, own_shares in parts[:_MAX_OUTER_GROUPS_IN_FULL]:
        others = [
            *share_sentences.other_results(say, own_tests, own_shares),
            *control_sentences.untested(say, own_tests, _values(own_shares)),
        ]
        sentences += _qualified(say, own_shares, others)
    if len(parts) > _MAX_OUTER_GROUPS_IN_FULL:
        sentences.append(say("shares.within.more", count=len(parts) - _MAX_OUTER_GROUPS_IN_FULL))
    if len(parts) > 1 and tests.all():
        sentences.append(say("shares.within.apart"))
    if control_sentences.named_controls(tests):
        sentences.append(say("controls.only_tests"))
    if tests.all() and tests.all()[0]["weight"]:
        sentences.append(say("shares.weighted.tests"))
    return [*sentences, *share_sentences.correction(say, tests)]


def _values(shares: Sequence[Row]) -> set[str]:
    return {row["value"] for row in shares}


def _by_outer_group(
    tests: ShareTests, shares: Sequence[Row]
) -> Iterator[tuple[ShareTests, list[Row]]]:
    """Yield the tests and shares within each outer group that may be named, or else all at once."""
    if not any(row["within"] for row in [*shares, *tests.all()]):
        yield tests, list(shares)
        return
    for within in dict.fromkeys(row["within"] for row in shares):
        own_tests = {
            kind: [_as_inner_test(test) for test in rows if test["within"] == within]
            for kind, rows in vars(tests).items()
        }
        own_shares = [row | {"value": inner_name(row)} for row in shares if row["within"] == within]
        yield ShareTests(**own_tests), own_shares


def _as_inner_test(test: Row) -> Row:
    """Name only the inner attribute and groups, since the sentence begins with the outer group."""
    groups = {name: inner_name(test, name) for name in ("value_a", "value_b") if test.get(name)}
    return test | groups | {"attribute": test["attribute"].partition(CROSSED_WITH)[2]}


def _qualified(say: Words, shares: Sequence[Row], sentences: Iterable[str]) -> Iterator[str]:
    """Start each sentence with the weight and the outer group of these shares, if they have any."""
    for sentence in sentences:
        for row in shares[:1]:
            if row["within"]:
                attribute = row["attribute"].partition(CROSSED_WITH)[0]
                value = group_name(say, row["within"])
                sentence = say("shares.within", attribute=attribute, value=value, sentence=sentence)
            if row["weight"]:
                sentence = say("shares.weighted", weight=row["weight"], sentence=sentence)
        yield sentence
