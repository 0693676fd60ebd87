"""The tables of one measurement's tests."""

from .blocks import Block, Collapsible, Table, table
from .chapter import Row
from .language import Estimate, Words
from .share_sentences import ShareTests, control_names, group_name


def collapsed_tables(
    say: Words, tests: ShareTests, visible: list[Row], title: str, share_table: Table | None
) -> list[Block]:
    """Return the tables of shares and tests. That of all pairs may fill pages, so it is not printed."""
    result_columns = "p_holm:p exploratory controls untested"

    visible_outer = {None, *(row["within"] for row in visible)}
    tests = tests.filter(lambda test: test["within"] in visible_outer)

    rows = [[*_labels(say, test), *_result_cells(say, test)] for test in tests.omnibus]
    omnibus = table(
        say, say("shares.omnibus", title=title), f"emotion within {result_columns}", rows, 2
    )

    rows = [
        [*_labels(say, test), *_effect_cells(test, "slope"), *_result_cells(say, test)]
        for test in tests.trends
    ]
    columns = f"emotion within slope:.2f unadjusted:.2f {result_columns}"
    trends = table(say, say("shares.trends", title=title), columns, rows, label_columns=2)

    rows = [
        [
            *_labels(say, test),
            test["event_on"],
            say(f"change.{test['change']}"),
            *_effect_cells(test, "estimate"),
            *_result_cells(say, test),
        ]
        for test in tests.events
    ]
    columns = f"emotion within event change effect:.2f unadjusted:.2f {result_columns}"
    events = table(say, say("shares.events", title=title), columns, rows, label_columns=4)

    visible_groups = {row["value"] for row in visible}
    rows = [
        [
            say.emotion(test["emotion"]),
            group_name(say, test["value_a"]),
            group_name(say, test["value_b"]),
            *_effect_cells(test, "difference"),
            *_result_cells(say, test),
        ]
        for test in tests.differences
        if {test["value_a"], test["value_b"]} <= visible_groups
    ]
    columns = f"emotion a b points:.1f unadjusted:.1f {result_columns}"
    pairs = table(say, say("shares.differences", title=title), columns, rows, label_columns=3)
    return [
        Collapsible(say("collapsed.figures"), [share_table, omnibus, trends, events]),
        Collapsible(say("collapsed.pairs"), [pairs], is_printed=False),
    ]


def _labels(say: Words, test: Row) -> list[str | None]:
    return [say.emotion(test["emotion"]), test["within"] and group_name(say, test["within"])]


def _effect_cells(test: Row, column: str) -> list[Estimate | None]:
    """Return an effect in percentage points, with and without any controls.

    It has its interval only if it was tested.
    """
    tested = test if test["p_value"] is not None else test | {"low": None, "high": None}
    effects = Estimate.of(tested, column), Estimate.of(test, "unadjusted")
    return [effect and effect.times(100) for effect in effects]


def _result_cells(say: Words, test: Row) -> list[object]:
    """Return a test's p-value, whether it is exploratory, what it controls for, and why it was not run."""
    controls = test["controls"] and ", ".join(control_names(say, test["controls"]))
    reason = test["untested_because"] and say.name("untested", test["untested_because"])
    return [test["p_value"], test["is_exploratory"], controls, reason]
