"""However a run is stopped, running it again gives the rows of an undisturbed one."""

import os
import random
import signal
import subprocess
import time

import pytest

from affectbench.db.embedded import EmbeddedPostgres
from affectbench.deletion.procedure import delete
from affectbench.deletion.request import DeletionRequest
from affectbench.workspace.settings import Settings
from helpers import (
    Workspace,
    demo_rows,
    files_holding,
    in_the_warehouse,
    ingest_rows,
    leaderboard,
    predictions_of,
    rows,
    slow_detector,
    unique,
    value,
    wait_for,
    write_csv,
)

TEXTS = 120


def pytest_generate_tests(metafunc):
    if "moment" in metafunc.fixturenames:
        metafunc.parametrize("moment", range(metafunc.config.getoption("kills")))


def kill(run, after, within, seed):
    """At a seeded moment in the seconds that follow a milestone."""
    wait_for(lambda: after() or run.poll() is not None, pause=0.03)
    time.sleep(random.Random(seed).uniform(0, within))
    run.kill()
    run.communicate()
    assert run.returncode in (0, -signal.SIGKILL)
    print("killed" if run.returncode else "ended first")


@pytest.fixture(scope="module")
def undisturbed(flows, tmp_path_factory):
    corpus = ingest_rows(flows, tmp_path_factory.mktemp("undisturbed"), demo_rows(TEXTS))
    flows.benchmark(corpus, ["lexicon"])
    return rows(predictions_of(corpus, "lexicon")), leaderboard(corpus)["lexicon"][6:12]


class Job:
    """Ingests and benchmarks texts that are new to the warehouse."""

    def __init__(self, shared, folder):
        self.shared, self.corpus = shared, unique()
        write_csv(folder / "texts.csv", demo_rows(TEXTS, f"x{self.corpus[-8:]}1"))
        self.spec = folder / f"{self.corpus}.yaml"
        self.spec.write_text("{language: pt, files: [{path: texts.csv}]}")
        self.detector = slow_detector(folder, seconds=0.15)

    def start(self):
        return self.shared.start("benchmark", self.spec, "--detector", self.detector)

    def stored(self):
        sql = "SELECT count(DISTINCT item_id) FROM predictions_history WHERE corpus = :c AND detector = 'slow'"
        return value(sql, c=self.corpus)

    def check(self, undisturbed):
        assert (
            rows(predictions_of(self.corpus, "slow")),
            leaderboard(self.corpus)["slow"][6:12],
        ) == undisturbed
        computed = """
        SELECT sum(texts) FROM store.batches JOIN store.evaluations AS e USING (version_id, detector_id) WHERE e.id = :id
        """
        assert value(computed, id=leaderboard(self.corpus)["slow"].evaluation_id) == TEXTS
        assert len(leaderboard(self.corpus)) == 4
        assert value("SELECT count(*) FROM corpus_history WHERE corpus = :c", c=self.corpus) == 1
        servers = ("postgres", "server_process")
        assert [
            p
            for p in self.shared.processes()
            if not any(s in " ".join(p.cmdline()) for s in servers)
        ] == []


@pytest.fixture
def job(shared, tmp_path):
    return Job(shared, tmp_path)


def test_a_kill_while_ingesting(flows, job, undisturbed, moment):
    started = "SELECT 1 FROM runs WHERE parameters ->> 'corpus' = :spec"
    kill(job.start(), lambda: rows(started, spec=str(job.spec)), [0.4, 3][moment % 2], moment)
    flows.benchmark(str(job.spec), [job.detector])
    job.check(undisturbed)


def test_a_kill_while_detecting_or_scoring(flows, job, undisturbed, moment):
    milestones = [job.stored, lambda: job.stored() == TEXTS]
    kill(job.start(), milestones[moment % 2], 1.2, moment)
    flows.benchmark(str(job.spec), [job.detector])
    job.check(undisturbed)
    assert not rows("SELECT 1 FROM runs WHERE status = 'running'")


@pytest.fixture(scope="module")
def learned(flows, tmp_path_factory):
    corpus = ingest_rows(flows, tmp_path_factory.mktemp("learned"), demo_rows(TEXTS, unique("x")))
    flows.benchmark(corpus, ["tfidf,name=learner"])
    return corpus, rows(predictions_of(corpus, "learner"))


def test_a_kill_while_training(flows, shared, learned, moment):
    corpus, undisturbed = learned
    delete(DeletionRequest(kind="detector", name="learner"), print)
    entered = "SELECT 1 FROM evaluations WHERE detector = 'learner'"
    kill(
        shared.start("benchmark", corpus, "-d", "tfidf,name=learner"),
        lambda: rows(entered),
        1.5,
        moment,
    )
    flows.benchmark(corpus, ["tfidf,name=learner"])
    assert rows(predictions_of(corpus, "learner")) == undisturbed
    assert not list(shared.home.glob("models/*/*.draft"))


def test_a_kill_while_deleting(flows, shared, tmp_path, moment):
    mark = unique("x")
    corpus = ingest_rows(flows, tmp_path, records := demo_rows(20, mark))
    flows.benchmark(corpus, ["lexicon"])
    request = DeletionRequest(kind="corpus", name=corpus)
    arguments = ["corpus", corpus]
    if moment % 2:
        request = DeletionRequest(kind="texts", name=corpus, ids=[records[5]["id"]])
        arguments, mark = (
            ["texts", corpus, "--id", *request.ids],
            records[5]["text"].splitlines()[-1],
        )
    run = shared.start("delete", *arguments, "--yes")
    marking = "SELECT 1 FROM pg_stat_activity WHERE query ~ 'selected_' AND pid <> pg_backend_pid()"
    kill(run, lambda: rows(marking) or rows("TABLE store.deletions"), 3, moment)
    if rows("TABLE store.deletions") or in_the_warehouse(mark):
        delete(request, print)
    assert files_holding(shared.home, mark) == in_the_warehouse(mark) == []
    left = {"lexicon": 19, "always-absent": 19, "always-present": 19} if moment % 2 else {}
    assert {name: row.n for name, row in leaderboard(corpus).items()} == left  # `prior` learns.


@pytest.mark.parametrize("how", ["ctrl-c", "postgres restart"])
def test_an_interruption(flows, job, undisturbed, how):
    run = job.start()
    wait_for(job.stored)
    if how == "ctrl-c":
        run.send_signal(signal.SIGINT)
    else:
        EmbeddedPostgres(Settings()).stop()
    _, error = run.communicate(timeout=120)
    EmbeddedPostgres(Settings()).start()
    assert run.returncode and "Traceback" not in error, error
    flows.benchmark(str(job.spec), [job.detector])
    job.check(undisturbed)


def test_the_same_command_twice_at_once(job, undisturbed):
    runs = [job.start(), job.start()]
    assert [(run.communicate()[1], run.returncode)[1] for run in runs] == [0, 0]
    job.check(undisturbed)


def test_a_full_disk(tmp_path):
    disk = tmp_path / "disk"
    disk.mkdir()
    if (
        os.geteuid()
        or subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", disk]).returncode
    ):
        pytest.skip("filling a disk needs root, to mount a small one")
    workspace = Workspace(disk / "home")
    try:
        workspace.run("ingest", "demo")
        before = workspace.query("SELECT * FROM corpus_texts ORDER BY position")
        big = write_csv(
            tmp_path / "big.csv", [{"text": f"{n} {os.urandom(200).hex()}"} for n in range(20_000)]
        )
        with (disk / "filler").open("wb") as filler:
            room = os.statvfs(disk)
            os.posix_fallocate(filler.fileno(), 0, room.f_bavail * room.f_frsize - 3 * 2**20)
        assert "The disk is full" in workspace.fail("ingest", big, "--language", "pt")
        (disk / "filler").unlink()
        assert workspace.sql("SELECT corpus FROM corpus_history") == [{"corpus": "demo"}]
        assert workspace.query("SELECT * FROM corpus_texts ORDER BY position") == before
    finally:
        (disk / "filler").unlink(missing_ok=True)
        workspace.run("down")
        subprocess.run(["umount", "--lazy", disk], check=True)


def test_a_kill_while_predicting(flows, shared, tmp_path, moment):
    mark, batches, folder = unique("x"), tmp_path / "batches", tmp_path / "files"
    folder.mkdir()
    source = write_csv(folder / "in.csv", demo_rows(TEXTS, mark))
    counting = Workspace(shared.home, SLOW_PLUGIN_BATCHES=str(batches))
    command = ["predict", source, "-d", slow_detector(tmp_path, seconds=0.2), "--language", "pt"]
    run = counting.start(*command, "--output", folder / "out.csv")
    kill(run, lambda: batches.exists() and len(batches.read_text().split()) >= 2, 2.2, moment)
    is_done = (folder / "out.csv").exists()
    waiting = list((shared.home / "store/labelling").rglob("*.npz"))
    assert (waiting or is_done) and not any(mark.encode() in path.read_bytes() for path in waiting)

    counting.run(*command, "--output", folder / "out.csv")
    # A kill loses the batch that was being detected, and at worst the one that was being saved.
    assert TEXTS <= sum(map(int, batches.read_text().split())) <= TEXTS + (TEXTS if is_done else 20)
    assert sorted(path.name for path in folder.iterdir()) == ["in.csv", "out.csv"]
    assert not any(path.exists() for path in waiting) and not in_the_warehouse(mark)
    flows.predict(str(source), "lexicon", str(tmp_path / "whole.csv"), language="pt")
    assert (folder / "out.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()
