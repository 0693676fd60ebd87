"""The commands of docker/compose.yaml, run by hand: each "machine" has a workspace of its own."""

import json
import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress
from types import SimpleNamespace

import polars as pl
import psutil
import pytest

from affectbench.workspace.processes import answers_http, end_process, free_port
from helpers import (
    REPOSITORY,
    Workspace,
    demo_rows,
    predictions_of,
    slow_detector,
    wait_for,
    write_csv,
)
from servers import new_database, object_store
from ui import Ui


@pytest.fixture(scope="module")
def bucket():
    with object_store() as variables:
        yield variables


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, external_postgres, bucket):
    root, port, started = tmp_path_factory.mktemp("cluster"), free_port(), []
    (root / "trace").mkdir()
    url, password = f"http://127.0.0.1:{port}", {"AFFECTBENCH_PREFECT_PASSWORD": "for the test"}
    settings = (
        password
        | bucket
        | {
            "AFFECTBENCH_DATABASE_URL": new_database(external_postgres),
            "AFFECTBENCH_PREFECT_URL": url,
            "SLOW_PLUGIN_TRACE": str(root / "trace"),
        }
    )

    def start(name, *arguments, environment=settings):
        with (root / f"{name}.log").open("w") as log:
            process = Workspace(root / name, **environment).start(
                *arguments, stdout=log, stderr=log
            )
        started.append(psutil.Process(process.pid))
        return started[-1]

    try:
        state = {"AFFECTBENCH_PREFECT_DATABASE_URL": new_database(external_postgres)}
        start("server", "server", "--port", port, environment=password | bucket | state)
        wait_for(lambda: answers_http(f"{url}/api/health"))
        ui = Ui(url, "affectbench:for the test")
        user = Workspace(root / "user", **settings)
        yield SimpleNamespace(root=root, ui=ui, start=start, user=user, trace=root / "trace")
    finally:
        for process in reversed(started):
            end_process(process, 10)


def working(cluster):
    return {int(path.name): path.read_text() for path in cluster.trace.glob("[0-9]*")}


def test_a_job_ends_by_itself_when_one_of_two_workers_is_killed(cluster):
    workers = [cluster.start(name, "worker", "--pool", "cpu") for name in ("first", "second")]
    wait_for(lambda: len(cluster.ui.site.post("/api/work_pools/cpu/workers/filter").json()) == 2)
    slow = cluster.user.run("upload", slow_detector(cluster.root, seconds=0.3)).strip()
    (cluster.trace / "hold").touch()
    cluster.ui.start("benchmark", corpus="demo", detectors=[slow, "lexicon"])

    # The first to reach the detector leads the job. Its loss is the harder case.
    (leader,) = wait_for(lambda: working(cluster), 240)
    wait_for(lambda: len(working(cluster)) == 2, 240)
    (cluster.trace / "hold").unlink()
    done = "SELECT count(DISTINCT item_id) FROM predictions_history WHERE detector = 'slow'"
    wait_for(lambda: cluster.user.query(done)[0][0] >= 20)
    victim = next(worker for worker in workers if worker in psutil.Process(leader).parents())
    for process in [victim, *victim.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    assert cluster.user.query(done)[0][0] < 362

    wait_for(lambda: len(cluster.user.query("SELECT FROM leaderboard")) == 5, 300)
    disturbed = cluster.user.query(predictions_of("demo", "slow"))
    assert len(disturbed) == 362 * 8 and disturbed == cluster.user.query(
        predictions_of("demo", "lexicon")
    )
    computed = "SELECT sum(texts), count(DISTINCT b.run_id) > 1 FROM store.batches AS b JOIN store.evaluations USING (detector_id) WHERE detector = 'slow'"
    assert cluster.user.query(computed) == [(362, True)]
    assert cluster.user.query("SELECT FROM runs WHERE flow = 'benchmark' AND status = 'crashed'")
    assert not list(cluster.root.glob("*/store")) and not list(cluster.root.rglob("prefect.db"))


def test_gpu_work_waits_for_a_worker_and_says_so_and_only_it_is_handed_over(cluster, browser):
    ui, page, before = cluster.ui, cluster.ui.log_in(browser), working(cluster)
    heavy = slow_detector(cluster.root, name="heavy", needs_gpu=True)
    page.goto(f"{ui.url}/files/")
    page.once("dialog", lambda dialog: dialog.accept())
    page.get_by_label("Add files").set_input_files(
        [heavy, write_csv(cluster.root / "new.csv", demo_rows(25, "new"))]
    )
    page.get_by_role("link", name="new.csv").wait_for()
    run_id = ui.submit("predict", file="new.csv", detector="slow.yaml", output="done/labelled.csv")
    wait_for(lambda: "waiting for a GPU worker" in ui.logs(run_id), 240, pause=0.5)
    page.goto(f"{ui.base}/runs/flow-run/{run_id}")
    page.get_by_text("(waiting for a GPU worker)").first.wait_for()
    page.goto("about:blank")

    cluster.start("gpu", "worker", "--pool", "gpu")
    assert ui.ended(run_id)["type"] == "COMPLETED"
    assert ui.api(f"flow_runs/{run_id}", "GET")["name"] == "predict with slow.yaml"
    (link,) = re.findall(r"\((/files/done/labelled\.csv\?sha256=\w+)\)", ui.summary(run_id))
    labelled = pl.read_csv(ui.site.get(link).content)
    assert labelled["prediction_status"].to_list() == ["ok"] * 25
    assert [pool for pid, pool in working(cluster).items() if pid not in before] == ["gpu"]
    assert cluster.user.query("SELECT count(*) FROM runs WHERE flow = 'predict'") == [(1,)]


def test_a_deletion_reaches_the_store_and_the_shared_servers(cluster):
    wait_for(lambda: not cluster.user.query("SELECT FROM runs WHERE status = 'running'"))
    listing = cluster.user.run("delete", "corpus", "demo", "--yes")
    assert "store://done/labelled.csv" in listing and "Other machines" in listing
    assert cluster.user.run("download").split()[-3] == "slow.yaml"
    assert cluster.user.query("SELECT FROM store.texts") == []
    assert cluster.ui.api("flow_runs/count", flows={"name": {"any_": ["benchmark"]}}) == 0


def test_an_export_reaches_another_machine_through_the_store(cluster):
    other = Workspace(cluster.root / "other", [sys.executable, "-c"], **cluster.user.extra)
    code = "import affectbench; print(affectbench.load('store://mine').predict('feliz')[0, 1])"
    for emotion in ("joy", "awe"):
        (words := cluster.root / f"{emotion}.yaml").write_text(f"{emotion}: [feliz]")
        lexicon = f"lexicon,lexicon={words}"
        cluster.user.run("export", lexicon, "--language", "pt", "--output", "store://mine")
        assert other.run(code) == f"{emotion}\n"


def test_a_wrong_password_is_named(cluster):
    stranger = Workspace(
        cluster.root / "stranger", **cluster.user.extra | {"AFFECTBENCH_PREFECT_PASSWORD": "wrong"}
    )
    assert "refused the password" in stranger.fail("worker")


def test_the_compose_file(tmp_path):
    if not (compose := shutil.which("docker-compose")):
        pytest.skip("install docker-compose to check docker/compose.yaml")
    keys = {"HF_TOKEN": "c", "AFFECTBENCH_LLM_API_KEY": "d", "AFFECTBENCH_LLM_URL": "e"}
    (tmp_path / "keys.env").write_text("".join(f"{name}={key}\n" for name, key in keys.items()))
    command = [
        compose,
        "--file",
        shutil.copy(REPOSITORY / "docker/compose.yaml", tmp_path),
        "--env-file",
        os.devnull,
        "--profile",
        "gpu",
        "config",
        "--format",
        "json",
    ]
    assert "set it in" in subprocess.run(command, capture_output=True, text=True).stderr
    passwords = {"POSTGRES_PASSWORD": "a", "PREFECT_PASSWORD": "b", "FILES_GROUP": "1000"}
    services = json.loads(subprocess.check_output(command, env=os.environ | passwords))["services"]
    assert set(services) == {"postgres", "prefect", "annotation", "cpu-worker", "gpu-worker"}
    assert services["cpu-worker"]["environment"].items() >= keys.items()
    built = [service["image"] for service in services.values() if "build" in service]
    assert len(built) == len(set(built)) == 2
    for name in ("prefect", "cpu-worker", "gpu-worker"):
        assert "/store/files" in [volume["target"] for volume in services[name]["volumes"]]
        assert services[name]["group_add"] == ["1000"]
    # The one service that annotators reach has no files.
    assert [name for name in services if "volumes" not in services[name]] == ["annotation"]
    for service in services.values():
        assert service["healthcheck"] and service["image"].split(":")[1][0].isdigit()
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ()))
