"""The manual's commands, programs and queries run, and its lists are complete.

A block marked `sh` is run. One marked `shell` is slow or needs more, and is only parsed.
"""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from contextlib import chdir

import pytest
from fastapi.testclient import TestClient
from typer.main import get_command
from typer.testing import CliRunner

import affectbench
from affectbench.cli.main import app
from affectbench.db.reader import read_only
from affectbench.studies.spec import study_spec
from affectbench.workspace.settings import Settings
from helpers import REPOSITORY, demo_rows, leaderboard, rows, write_csv
from reports import run_program

PAGES = {
    path.relative_to(REPOSITORY).as_posix(): path.read_text("utf-8")
    for path in sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/**/*.md")])
}
TUTORIALS = [page for page in PAGES if page.startswith("docs/tutorials/")]
SQL_GUIDE = "docs/guides/query-with-sql.md"


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page], re.DOTALL)


def commands(page, language):
    lines = "".join(blocks(page, language)).splitlines()
    return [
        shlex.split(line, comments=True)[1:] for line in lines if line.startswith("affectbench ")
    ]


COOKBOOK = blocks(SQL_GUIDE, "sql")


@pytest.fixture(scope="module")
def demo(flows):
    flows.study("demo")


@pytest.fixture
def folder(tmp_path):
    """The working folder, with the files that the manual shows or speaks of."""
    for page in PAGES:
        for block in blocks(page, "(?:yaml|python)"):
            if block.startswith("# "):
                (tmp_path / block.split()[1]).write_text(block, "utf-8")
    reviews = demo_rows(150, "review")
    write_csv(tmp_path / "reviews.csv", reviews)
    write_csv(tmp_path / "vendor.csv", reviews[:100])
    write_csv(tmp_path / "new.csv", [{"text": row["text"]} for row in demo_rows(5)])
    for ours, theirs in (("posts", "posts"), ("sheet", "filled")):
        shutil.copy(REPOSITORY / f"catalog/data/demo-{ours}.csv", tmp_path / f"{theirs}.csv")
    (tmp_path / "warehouse.dump").touch()
    with chdir(tmp_path):
        yield tmp_path


def run_commands(page):
    """Run a page's `sh` blocks, and return what they print."""
    printed = ""
    for arguments in commands(page, "sh"):
        result = CliRunner().invoke(app, arguments, catch_exceptions=False)
        assert result.exit_code == 0 and result.stdout, (arguments, result.output)
        printed += result.stdout
    return printed


@pytest.mark.parametrize("page", TUTORIALS)
def test_a_tutorial_runs_in_an_empty_folder_and_prints_what_it_shows(flows, tmp_path, page):
    with chdir(tmp_path):
        printed = " ".join(run_commands(page).split())
    shown = "".join(blocks(page, "text")).splitlines() + re.findall(r"(?m)^> (.*)", PAGES[page])
    assert shown and [line for line in shown if " ".join(line.split()) not in printed] == []
    if page.endswith("write-a-results-section.md"):
        check_that_statsmodels_and_r_reproduce_it(tmp_path)


def check_that_statsmodels_and_r_reproduce_it(folder):
    guide = "docs/guides/analyse-in-python-or-r.md"
    ((*arguments, _, output),) = commands(guide, "shell")
    (folder / output).write_text(CliRunner().invoke(app, arguments).stdout)
    (ours,) = rows("""
        SELECT * FROM share_coefficients WHERE corpus = 'covid-pol' AND is_current
          AND (emotion, attribute, category) = ('anger', 'stance', 'unclear')
    """)
    for language, program, package in (
        ("python", sys.executable, ""),
        ("r", "Rscript", "r-cran-survey"),
    ):
        (script,) = blocks(guide, language)
        (folder / script.split()[1]).write_text(script)
        printed = run_program(program, package, script.split()[1], folder=folder)
        estimate, standard_error = map(float, printed.split())
        assert estimate == pytest.approx(ours.estimate, abs=1e-6)
        assert 1 <= (ours.high - ours.low) / (2 * 1.96 * standard_error) < 1.2


@pytest.mark.parametrize(
    "page", [page for page in PAGES if commands(page, "sh") and page not in TUTORIALS]
)
def test_quick_commands_run(demo, folder, page):
    run_commands(page)


@pytest.mark.parametrize("page", [page for page in PAGES if commands(page, "shell")])
def test_slow_commands_parse(folder, page):
    for arguments in commands(page, "shell"):
        command = get_command(app)
        while hasattr(command, "commands"):
            command = command.get_command(None, arguments.pop(0))
        arguments = arguments[: arguments.index(">")] if ">" in arguments else arguments
        given = {each.split("=")[0] for each in arguments if each.startswith("--")}
        parsed = command.make_context(command.name, arguments)
        assert given <= {flag for each in command.params for flag in each.opts}
        assert not parsed.args
    assert study_spec("weekly.yaml").schedule and study_spec("watch.yaml").schedule


def test_the_python_examples_run(shared, folder):
    """The plug-in is registered as an installed package would be."""
    (entry_points,) = blocks("docs/guides/add-a-detector.md", "toml")
    info = folder / "shouting-1.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: shouting\nVersion: 1\n")
    (info / "entry_points.txt").write_text(re.sub(r'project\.entry-points\.|"', "", entry_points))
    (folder / "shouting.yaml").write_text("kind: shouting")
    script = folder / "analysis.py"
    script.write_text(script.read_text().replace('["lexicon"]', '["lexicon", "shouting.yaml"]'))
    ran = subprocess.run(
        [sys.executable, script], env=shared.environment, capture_output=True, text=True
    )
    assert "('shouting', " in ran.stdout, ran.stderr


def test_the_programs_and_the_endpoint_work(demo, folder, capsys):
    affectbench.export("tfidf", "my-detector", trained_on="demo")
    for script in ("labelling.py", "notebook.py"):
        runpy.run_path(script)
    assert "missing" in capsys.readouterr().out and (folder / "reviews-detector").is_dir()
    with TestClient(runpy.run_path("endpoint.py")["app"]) as client:
        angry, empty = client.post("/emotions", json=["Estou com muita raiva", None]).json()
    assert "anger" in angry["predicted_labels"] and empty["score_anger"] is None


def test_the_notebook_measures_shares(flows, folder):
    shares = runpy.run_path("measuring.py")["shares"]
    assert len(shares) == 12 and shares["share"].null_count() == 0


def test_the_readmes_two_lines_work():
    first, second = filter(None, blocks("README.md", "python")[0].splitlines())
    exec(first, names := {})
    glad, angry = eval(second, names)["predicted_labels"]
    assert "joy" in glad and "anger" in angry


def answer(query):
    with read_only(query) as (_, found):
        return list(found)


@pytest.mark.parametrize("query", COOKBOOK, ids=range(len(COOKBOOK)))
def test_each_cookbook_query_gives_rows(demo, query):
    assert answer(query)


def test_a_slice_of_everything_equals_the_leaderboard(demo):
    ((_, _, macro_f1),) = answer(next(query for query in COOKBOOK if "attributes ->>" in query))
    assert float(macro_f1) == pytest.approx(leaderboard("demo")["tfidf"].macro_f1)


def test_every_view_and_setting_is_listed():
    views = {row.view_name for row in rows("SELECT view_name FROM view_columns")}
    assert views <= set(re.findall(r"`(\w+)`", PAGES[SQL_GUIDE]))
    settings = {f"AFFECTBENCH_{name.upper()}" for name in Settings.model_fields}
    assert settings <= set(re.findall(r"`(\w+)`", PAGES["docs/reference/settings.md"]))


def test_the_reference_of_the_views_is_current():
    render = runpy.run_path(str(REPOSITORY / "docs/generate_reference.py"))["render"]
    assert PAGES["docs/reference/views.md"] == render("views.md"), "Run `make docs`."
