"""Running a suite with Great Expectations, which has Postgres compute each expectation."""

from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from http.client import HTTPException
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener
from uuid import uuid4

import psycopg
from sqlalchemy import URL, StaticPool

from ..core.errors import UserError, first_line, suggest_closest
from ..db.connection import set_up_session
from ..db.embedded import EmbeddedPostgres
from ..db.reader import plain_url
from ..runs.prefect_settings import login, server_url
from ..workspace.settings import Settings
from .data_docs import render_section
from .suite import Check, Expectation, Outcome, Suite

GATES_PATH = "/affectbench/suites"
SAMPLE_ROWS = 5
_TIMEOUT_SECONDS = 600
_WITH_SAMPLES = {
    "result_format": "SUMMARY",
    "partial_unexpected_count": SAMPLE_ROWS,
    "unexpected_index_column_names": ["id", "text"],
}
_NO_FAILURES = {"unexpected_count": 0, "unexpected_percent": 0.0}


@cache
def _context() -> Any:
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    # A file context would write the database's password to disk.
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    return context


@contextmanager
def _batch(query: str, url: URL) -> Iterator[Any]:
    """Provide the rows of a query as a Great Expectations batch, for the length of the block.

    They are a temporary view, because Great Expectations fetches all rows of a query to learn its
    columns. The view ends with its connection, even after a kill.
    """
    name = uuid4().hex
    with psycopg.connect(plain_url(url), client_encoding="utf8", autocommit=True) as connection:
        set_up_session(connection)
        connection.execute(f"CREATE TEMPORARY VIEW validated_rows AS {query}".encode())
        connection.execute("SET default_transaction_read_only = on")
        source = _context().data_sources.add_postgres(
            name,
            connection_string=url._replace(password=None).render_as_string(),  # It may be logged.
            kwargs={"creator": lambda: connection, "poolclass": StaticPool},
        )
        try:
            asset = source.add_table_asset("rows", table_name="validated_rows")
            yield asset.get_batch(asset.build_batch_request())
        finally:
            _context().data_sources.delete(name)


def run_suite(suite: Suite, url: URL) -> Outcome:
    """Run a suite in this process against the database at `url`."""
    import great_expectations as gx

    def validate(rules: list[str], result_format: Any) -> Any:
        expectations = [_build(rule, suite.rules[rule]) for rule in rules]
        return batch.validate(
            gx.ExpectationSuite("gate", expectations), result_format=result_format
        )

    def by_rule(outcome: Any) -> dict[str, Any]:
        results = {result.expectation_config.meta["rule"]: result for result in outcome.results}
        for rule, result in results.items():
            _check_it_ran(result, rule, suite.rules[rule])
        return results

    # Looking for sample rows scans all rows for each rule, so it is done only for one that fails.
    strict = [rule for rule, expectation in suite.rules.items() if _allows_no_failure(expectation)]
    with _batch(suite.rows, url) as batch:
        results = by_rule(validate(strict, "BOOLEAN_ONLY")) if strict else {}
        results = {rule: result for rule, result in results.items() if result.success}
        for result in results.values():
            result.result = dict(_NO_FAILURES)
        others = [rule for rule in suite.rules if rule not in results]
        results |= by_rule(validate(others, _WITH_SAMPLES)) if others else {}
    ordered = [results[rule] for rule in suite.rules]
    checks = list(map(_to_check, suite.rules, suite.rules.values(), ordered))
    return Outcome(checks=checks, data_docs=render_section(suite.title, ordered, checks))


def _allows_no_failure(expectation: Expectation) -> bool:
    """Return whether an expectation is about each row, and its success means that no row fails."""
    is_about_each_row = expectation.kind.startswith("expect_column_value")
    return is_about_each_row and not expectation.is_users


def _build(rule: str, expectation: Expectation) -> Any:
    import great_expectations as gx

    classes = {
        each.expectation_type: each
        for name, each in vars(gx.expectations).items()
        if name.startswith("Expect") and getattr(each, "expectation_type", None)
    }
    if expectation.kind not in classes:
        advice = suggest_closest(expectation.kind, classes)
        raise UserError(f"Great Expectations has no {expectation.kind}. {advice}".strip())
    # Results come back in another order, so each carries its rule.
    fixed: dict[str, Any] = {"meta": {"rule": rule}}
    if not expectation.is_users:
        fixed["description"] = rule.capitalize()
    try:
        return classes[expectation.kind](**expectation.arguments | fixed)
    except ValueError as error:
        faults = " ".join(str(error).split("\n", 1)[-1].split())
        raise UserError(f"The expectation {expectation.kind} is faulty: {faults}") from None


def _check_it_ran(result: Any, rule: str, expectation: Expectation) -> None:
    """Refuse the result of a check that could not run, since it says nothing about the data."""
    info = result.exception_info
    faults = [info] if "raised_exception" in info else info.values()
    messages = [fault["exception_message"] for fault in faults if fault["raised_exception"]]
    if not messages:
        return
    if not expectation.is_users:
        raise UserError("The database could not run a validation. Run the command again.")
    reason = first_line(Exception(messages[0]))
    if "out of range" not in reason:  # The hint would mislead for a date such as 30 February.
        reason += (
            "\nColumns are text, unless the spec lists them in expect.numbers or expect.dates."
        )
    raise UserError(f"Postgres could not check that {rule}: {reason}")


def _to_check(rule: str, expectation: Expectation, result: Any) -> Check:
    details = result.result
    if "unexpected_count" in details:
        observed = (expectation.observed or "{} fail").format(details["unexpected_count"])
    elif isinstance(details.get("observed_value"), int | float):
        observed = (expectation.observed or "found {}").format(details["observed_value"])
    else:
        observed = "met" if result.success else "not met; the Data Docs show what was found"
    samples = [] if result.success else details.get("partial_unexpected_index_list") or []
    return Check(
        expectation=rule,
        success=result.success,
        observed=observed,
        sample_rows=samples[:SAMPLE_ROWS],
    )


def run_in_embedded_postgres(suite: Suite) -> Outcome:
    """Run a suite against the workspace's own Postgres. The server does so for `run_on_server`."""
    url = EmbeddedPostgres(Settings()).url()
    if not url:
        raise UserError("The workspace's Postgres is not running.")
    return run_suite(suite, url)


def run_on_server(suite: Suite, settings: Settings) -> Outcome | None:
    """Have the workspace's server run a suite. Return None if none runs, or if it gives no result."""
    url = server_url(settings)
    if not url:
        return None
    credentials = b64encode(login(settings).encode()).decode()
    headers = {"Authorization": f"Basic {credentials}"}
    request = Request(url + GATES_PATH, suite.model_dump_json().encode(), headers)
    try:
        with build_opener(ProxyHandler({})).open(request, timeout=_TIMEOUT_SECONDS) as response:
            return Outcome.model_validate_json(response.read())
    except (OSError, HTTPException):
        return None
