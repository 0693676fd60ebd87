"""Running a suite with Great Expectations, inside Postgres."""

import json
from base64 import b64encode
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from http.client import HTTPException
from typing import Any
from urllib.request import ProxyHandler, Request, build_opener
from uuid import uuid4

import psycopg
from sqlalchemy import URL

from ..core.errors import UserError
from ..db.connection import set_up_session
from ..db.embedded import EmbeddedPostgres
from ..db.reader import plain_url
from ..runs.prefect_settings import login, server_url
from ..workspace.settings import Settings
from .suite import Check, Suite

GATES_PATH = "/affectbench/gates"
_TIMEOUT_SECONDS = 60


@cache
def _data_source(url: URL) -> Any:
    """Return a Great Expectations data source for the database at `url`."""
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    def connect() -> psycopg.Connection[Any]:
        connection = psycopg.connect(plain_url(url), client_encoding="utf8")
        set_up_session(connection)
        return connection

    # A file context would write the database's password to disk.
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    options: dict[str, Any] = {
        "connection_string": url._replace(password=None).render_as_string(),  # It may be logged.
        "kwargs": {"creator": connect, "pool_pre_ping": True},
    }
    return context.data_sources.add_postgres("warehouse", **options)


@contextmanager
def _batch(query: str, url: URL) -> Iterator[Any]:
    """Provide the rows of a query as a Great Expectations batch, for the length of the block."""
    source = _data_source(url)
    name = uuid4().hex
    asset = source.add_query_asset(name, query)
    try:
        yield asset.get_batch(asset.build_batch_request())
    finally:
        source.delete_asset(name)


def run_suite(suite: Suite, url: URL) -> list[Check]:
    """Run a suite in this process against the database at `url`, and return a check for each rule."""
    import great_expectations as gx

    expectations = [
        # Results come back in another order, so each carries its rule.
        getattr(gx.expectations, expectation.kind)(**expectation.arguments, meta={"rule": rule})
        for rule, expectation in suite.rules.items()
    ]
    with _batch(suite.rows, url) as batch:
        outcome = batch.validate(gx.ExpectationSuite("gate", expectations))
    checks = []
    for result in outcome.results:
        if not result.result:
            # A check that could not run says nothing about the data, so nothing is recorded.
            raise UserError("The database could not run a validation. Run the command again.")
        rule = result.expectation_config.meta["rule"]
        count = result.result.get("unexpected_count", result.result.get("observed_value"))
        observed = suite.rules[rule].observed.format(count)
        checks.append(Check(expectation=rule, success=result.success, observed=observed))
    return checks


def run_in_embedded_postgres(suite: Suite) -> list[Check]:
    """Run a suite against the workspace's own Postgres. The server does so for `run_on_server`."""
    url = EmbeddedPostgres(Settings()).url()
    if not url:
        raise UserError("The workspace's Postgres is not running.")
    return run_suite(suite, url)


def run_on_server(suite: Suite, settings: Settings) -> list[Check] | None:
    """Have the workspace's server run a suite. Return None if none runs, or if it gives no result."""
    url = server_url(settings)
    if not url:
        return None
    credentials = b64encode(login(settings).encode()).decode()
    headers = {"Authorization": f"Basic {credentials}"}
    request = Request(url + GATES_PATH, suite.model_dump_json().encode(), headers)
    try:
        with build_opener(ProxyHandler({})).open(request, timeout=_TIMEOUT_SECONDS) as response:
            return list(map(Check.model_validate, json.load(response)))
    except (OSError, HTTPException):
        return None
