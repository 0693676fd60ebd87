"""The workspace's server runs the gates as a command does, and spares it the imports."""

import sys

from affectbench.db.connection import engine
from affectbench.validation.runner import run_on_server, run_suite
from affectbench.validation.suite import Check, Suite, expect
from affectbench.workspace.settings import Settings
from helpers import Workspace, demo_rows, ingest_rows, rows, unique, write_csv

LISTING_ITS_IMPORTS = """
import atexit, sys
from affectbench.cli.main import main
atexit.register(lambda: print(*sys.modules))
main()
"""
PASSED = "SELECT count(*) FROM validations WHERE corpus = :c AND success"


def at_most(limit):
    arguments = {"column": "n", "max_value": limit}
    return expect("column_sum_to_be_between", "sum {}", **arguments)


def test_the_server_and_a_command_find_the_same(flows):
    url = engine().url
    suite = Suite(
        title="t", rows="SELECT 3 AS n", rules={"few": at_most(2), "not many": at_most(3)}
    )
    for found in (run_on_server(suite, Settings()), run_suite(suite, url)):
        assert found.checks == [
            Check(expectation="few", success=False, observed="sum 3"),
            Check(expectation="not many", success=True, observed="sum 3"),
        ]


def test_a_server_that_gives_no_result_lets_no_gate_be_skipped(flows, tmp_path, monkeypatch):
    monkeypatch.setattr("affectbench.validation.runner.GATES_PATH", "/unknown-to-this-release")
    assert rows(PASSED, c=ingest_rows(flows, tmp_path, demo_rows(20))) == [(7,)]


def test_ingest_is_validated_without_the_slowest_imports(shared, tmp_path):
    file = write_csv(tmp_path / f"{unique()}.csv", demo_rows(20))
    listing = Workspace(shared.home, [sys.executable, "-c", LISTING_ITS_IMPORTS])
    loaded = {*listing.run("ingest", file, "--language", "pt").split()}
    assert "prefect" in loaded and rows(PASSED, c=file.stem) == [(7,)]
    assert not {"great_expectations", "fastapi", "pandas", "affectbench.flows.study"} & loaded
