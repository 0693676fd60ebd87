import gc
import logging
import os
import shutil
import sys
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

# Set before anything of ours is imported, so that no test can touch the user's own workspace.
ROOT = Path(tempfile.mkdtemp(prefix="affectbench tests "))
os.environ["AFFECTBENCH_HOME"] = str(ROOT / "workspace")
for name in list(os.environ):
    if name.startswith(
        ("PREFECT_", "AFFECTBENCH_DATABASE", "AFFECTBENCH_LLM", "AFFECTBENCH_PREFECT")
    ):
        del os.environ[name]
# Test files run side by side, and more threads than cores make torch and llama.cpp crawl.
os.environ.update(OMP_NUM_THREADS="1", LLAMA_ARG_THREADS="1")
if CORPORA := os.environ.get("AFFECTBENCH_CORPUS_DIR"):
    os.environ["AFFECTBENCH_CORPUS_DIR"] = str(Path(CORPORA).resolve())

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    max_examples=40,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")


def pytest_collection():
    from affectbench.workspace.garbage_collection import collect_rarely

    collect_rarely()  # As in a command.


def pytest_collection_finish():
    gc.freeze()


def pytest_addoption(parser):
    parser.addoption(
        "--kills", type=int, default=1, help="how many seeded moments to kill each kind of work at"
    )
    parser.addoption("--sequences", type=int, default=6, help="how many weeks of work to play")


SLOWEST = (
    "one_machine",
    "upgrade",
    "studies",
    "many_machines",
    "nightly_job",
    "researcher_page",
    "interruptions",
    "real_",
    "deleting",
    "week_of_work",
    "keeping_files",
    "both_jobs",
)


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that no core is left alone with one at the end."""
    places = {
        file: n
        for n, word in enumerate(SLOWEST)
        for file in {i.path for i in items}
        if word in file.name
    }
    items.sort(key=lambda item: places.get(item.path, len(SLOWEST)))


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"CI must not skip: {report.longrepr}"
    return report


def pytest_sessionfinish():
    from helpers import Workspace

    if handlers := sys.modules.get("prefect.logging.handlers"):
        handlers.APILogWorker.drain_all()
    Workspace(ROOT / "workspace").run("down")
    shutil.rmtree(ROOT, ignore_errors=True)


@pytest.fixture(scope="session")
def flows():
    """The flows, connected to the test workspace's real Prefect server."""
    from affectbench.cli.common import connect_prefect

    connect_prefect()
    from affectbench import flows

    return flows


@pytest.fixture(scope="session")
def shared(flows):
    """The command line, in the workspace that the in-process tests use."""
    from helpers import Workspace

    return Workspace(ROOT / "workspace")


@pytest.fixture
def workspace(tmp_path):
    """The command line, in a new workspace."""
    from helpers import Workspace

    fresh = Workspace(tmp_path / "my ação workspace")
    yield fresh
    fresh.run("down")


@pytest.fixture(scope="session")
def real_corpora():
    if not CORPORA:
        pytest.skip("set AFFECTBENCH_CORPUS_DIR to a folder for the real corpora (about 12 MB)")


@pytest.fixture(scope="session")
def spacy_pipelines():
    from affectbench.core.errors import Unavailable
    from affectbench.models import spacy_pipelines

    try:
        return {language: spacy_pipelines.describe(language) for language in ("pt", "en")}
    except Unavailable as error:
        pytest.skip(str(error))


@pytest.fixture(scope="session")
def external_postgres():
    """The URL of a system Postgres, started for the tests."""
    from servers import system_postgres

    with system_postgres() as url:
        yield url


@pytest.fixture
def shop(flows, monkeypatch):
    """A connection to an empty database, whose URL is in the variable SHOP."""
    import psycopg

    from affectbench.db.connection import engine
    from affectbench.db.reader import plain_url
    from helpers import unique

    name = unique().replace("-", "_")
    with psycopg.connect(plain_url(engine().url), autocommit=True) as owner:
        owner.execute(f"CREATE DATABASE {name}")
    url = plain_url(engine().url.set(database=name))
    monkeypatch.setenv("SHOP", url)
    with psycopg.connect(url, autocommit=True) as connection:
        yield connection


@pytest.fixture(scope="session")
def gguf():
    """SmolLM2 as a file for llama.cpp."""
    from affectbench.models.llm.gguf_files import gguf_file
    from affectbench.models.registry import detector_spec

    if not shutil.which("llama-server"):
        pytest.skip("install llama.cpp")
    return str(gguf_file(detector_spec("smollm-135m")))


@pytest.fixture
def scripted():
    """An endpoint that says what a test tells it to: faults, and answers no small model gives."""
    from scripted_server import ScriptedServer

    with ScriptedServer() as server:
        yield server


@pytest.fixture
def browser():
    from playwright.sync_api import sync_playwright

    if not (program := shutil.which("chromium") or shutil.which("google-chrome")):
        pytest.skip("install Chromium for the browser tests")
    quiet = [
        "--disable-gpu",
        "--disable-quic",
        "--disable-background-networking",
        "--disable-component-update",
    ]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=quiet)


@pytest.fixture
def notices():
    """What the product tells the user on the way."""
    said, handler = [], logging.Handler()
    handler.emit = lambda record: said.append(record.getMessage())
    logging.getLogger("affectbench").addHandler(handler)
    yield said
    logging.getLogger("affectbench").removeHandler(handler)
