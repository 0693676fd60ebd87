import re
import subprocess
import sys

import httpx
import pytest
from typer.main import get_command
from typer.testing import CliRunner

from affectbench.cli.main import app
from affectbench.deployments.server import PrefectServer
from affectbench.workspace.settings import Settings


@pytest.fixture(scope="module")
def demo(shared):
    return shared.run("demo")


def test_the_demo_ends_with_a_leaderboard_a_query_and_the_next_step(shared, demo):
    assert "model-written and model-labelled" in demo
    assert all(name in demo for name in ("lexicon", "tfidf", "prior", "always-absent"))
    query = demo.split('affectbench sql "')[1].split('"')[0]
    assert len(shared.sql(query)) >= 8 * 5
    assert demo.rstrip().endswith("affectbench run quickstart")


def test_compare(shared, demo):
    assert "tfidf has the higher macro-F1" in shared.run(
        "compare", "demo", "always-absent", "tfidf"
    )
    assert "Did you mean 'tfidf'" in shared.fail("compare", "demo", "tfidff", "lexicon")


def test_runs_are_kept_in_a_prefect_server_that_needs_the_password(demo):
    api = f"{PrefectServer(Settings()).url()}/api/flow_runs/filter"
    assert api.startswith("http://127.0.0.1:")
    assert httpx.post(api).status_code == 401
    login = ("affectbench", Settings().password("prefect"))
    answer = httpx.post(
        api, auth=login, headers={"Origin": "http://example.org"}, json={"sort": "START_TIME_DESC"}
    )
    assert "access-control-allow-origin" not in answer.headers
    assert {"study demo": "COMPLETED"}.items() <= {
        r["name"]: r["state_type"] for r in answer.json()
    }.items()


def test_sql_keeps_text_as_text(shared):
    query = "SELECT '=1+1' AS a, '[red]50%' AS b, E'\\x1b[2J' AS c, -1.5 AS d, '007' AS e"
    assert shared.sql(query) == [
        {"a": "=1+1", "b": "[red]50%", "c": "\x1b[2J", "d": -1.5, "e": "007"}
    ]
    assert (
        shared.run("sql", query, "--format", "csv").splitlines()[1]
        == "'=1+1,[red]50%,\x1b[2J,-1.5,007"
    )
    table = shared.run("sql", query)
    assert "[red]50%" in table and "\x1b" not in table


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["benchmark", "demo", "-d", "lexcon"], "Did you mean 'lexicon'"),
        (["benchmark", "dem0", "-d", "lexicon"], "There is no corpus 'dem0'"),
        (["benchmark", "demo", "--limit", "0"], "--limit: it must be greater than 0"),
        (["measure", "demo", "-d", "lexicon", "-d", "tfidf"], "--detector takes one value"),
        (["run", "missing.yaml"], "No such file"),
        (["sql", "SELECT nothing FROM leaderboard"], 'column "nothing" does not exist'),
    ],
)
def test_a_mistake_gets_a_short_message(shared, arguments, message):
    error = shared.fail(*arguments)
    assert message in error
    assert len(error.splitlines()) <= 2


def test_list_shows_credit_and_terms_and_starts_nothing(workspace):
    listing = workspace.run("list", "corpora")
    assert "Muhammad et al., 2025" in listing and "CC BY 4.0" in listing
    assert "non-commercial" in workspace.run("list", "detectors")
    assert "quickstart" in workspace.run("list", "studies")
    assert workspace.run("status").count("stopped") >= 2


def test_help_lists_every_command_once_under_what_it_is_for():
    listed = re.findall(
        r"^  ([a-z][a-z-]+)  +[A-Z]", CliRunner().invoke(app, "--help").output, re.M
    )
    assert sorted(listed) == sorted(get_command(app).commands)
    assert listed[0] == "demo"


def test_help_imports_nothing_heavy():
    code = "import sys, affectbench.cli.main; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True
    ).stdout.split()
    assert "typer" in loaded
    assert not {"prefect", "polars", "numpy", "sqlalchemy", "pydantic", "torch"} & set(loaded)
