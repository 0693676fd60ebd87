"""The suites that a corpus's spec asks for: row counts against the last version, and its own rules."""

import math
from collections.abc import Sequence

import numpy as np

from ..core.errors import UserError
from ..core.labels import normalize_name
from ..corpora.expected import Bounds, Expected, Rule
from ..corpora.queries.contents import open_version
from ..corpora.queries.versions import CorpusVersion
from .built_in_suites import least_count, title
from .queries import checks, rows
from .suite import Expectation, Suite, expect

_DEFAULT_QUERY_SIZE_RATIO = Bounds(min=0.5)
"""A table that is being reloaded looks like one that has lost its rows."""
_MAX_NAME_BYTES = 63  # Postgres would cut a longer name.


def spec_suites(version: CorpusVersion, previous: CorpusVersion | None) -> list[Suite]:
    """Return the suites of a version that has just been read. `previous` is the current version."""
    expected = Expected.model_validate(version.source.get("expect", {}))
    counts = _count_rules(version, previous, expected) if previous else {}
    if not (counts or expected.rules or _types(expected)):
        return []
    with open_version(version) as contents:
        keys, new_keys = contents.keys, rows.unchecked_keys(contents)

    suites = []
    for scope, scope_keys in (("all", keys), ("new", new_keys)):
        rules = [rule for rule in expected.rules if rule.rows == scope]
        suite = _suite(version, f"your rules for {scope} texts", scope_keys, rules, expected)
        if scope == "all":
            suite.rules |= counts
        if suite.rules and len(scope_keys):
            suites.append(suite)
    return [*_type_suites(version, keys, expected), *suites]


def _count_rules(
    version: CorpusVersion, previous: CorpusVersion, expected: Expected
) -> dict[str, Expectation]:
    """Return the rules that compare the number of texts with that of the previous version."""
    if version.id == previous.id:
        return {}
    is_same_query = previous.has_query(version.source.get("query"))
    size = expected.size_ratio or (_DEFAULT_QUERY_SIZE_RATIO if is_same_query else None)
    rules = {}
    if size:
        reason = f"size_ratio asks after a version of {previous.texts}"
        rules |= _row_count_rule(size, previous.texts, 0, reason)
    growth = checks.last_growth(previous)
    if expected.batch_ratio and growth and version.texts > previous.texts:
        reason = f"batch_ratio asks after a version of {previous.texts} and a batch of {growth}"
        rules |= _row_count_rule(expected.batch_ratio, growth, previous.texts, reason)
    return rules


def _row_count_rule(bounds: Bounds, unit: int, offset: int, reason: str) -> dict[str, Expectation]:
    """Return the rule that the number of texts is `offset` plus a multiple of `unit` within bounds."""
    least = offset + least_count(bounds.min, unit)
    most = bounds.max and max(least, offset + math.floor(round(bounds.max * unit, 6)))
    allowed = f"{least} to {most}" if most else f"at least {least}"
    expectation = expect("table_row_count_to_be_between", min_value=least, max_value=most)
    return {f"there are {allowed} texts, as {reason}": expectation}


def _types(expected: Expected) -> dict[str, str]:
    """Return the type of each column that is not read as text, as a key of `rows.TYPES`."""
    return dict.fromkeys(expected.numbers, "number") | dict.fromkeys(expected.dates, "date")


def _type_suites(version: CorpusVersion, keys: np.ndarray, expected: Expected) -> list[Suite]:
    """Return the suite that the columns which are read as numbers or dates hold nothing else."""
    columns, rules = {}, {}
    for name, kind in _types(expected).items():
        columns[name] = f"{_column(version, name)}::text"
        pattern, _ = rows.TYPES[kind]
        rules[f"every value of {name} is a {kind}"] = expect(
            "column_values_to_match_regex", column=name, regex=pattern
        )
    query = rows.item_rows(keys, columns)
    return [Suite(title=title(version, "types"), rows=query, rules=rules)] if rules else []


def _suite(
    version: CorpusVersion,
    subject: str,
    keys: np.ndarray,
    rules: Sequence[Rule],
    expected: Expected,
) -> Suite:
    types = {normalize_name(name): kind for name, kind in _types(expected).items()}
    columns = {}
    for name in (name for rule in rules for name in rule.columns):
        value = _column(version, name)
        kind = types.get(normalize_name(name))
        columns[name] = rows.converted(f"{value}::text", kind) if kind else value
    expectations = {
        str(rule): Expectation(kind=rule.type, arguments=rule.arguments, is_users=True)
        for rule in rules
    }
    query = rows.item_rows(keys, columns)
    return Suite(title=title(version, subject), rows=query, rules=expectations)


def _column(version: CorpusVersion, name: str) -> str:
    """Return the expression of a column that the user has named."""
    if not 0 < len(name.encode()) <= _MAX_NAME_BYTES:
        raise UserError(f"An expectation's column has a name of 1 to {_MAX_NAME_BYTES} bytes.")
    columns = {emotion: rows.label(version, emotion) for emotion in version.emotions}
    columns |= rows.ITEM_COLUMNS | {each: rows.attribute(each) for each in version.attributes}
    by_name = {normalize_name(each): value for each, value in columns.items()} | columns
    value = by_name.get(name) or by_name.get(normalize_name(name))
    if not value:
        raise UserError(
            f"{version.corpus} failed validation: an expectation names '{name}', which is missing "
            f"or empty. Its columns are {', '.join(columns)}."
        )
    return value
