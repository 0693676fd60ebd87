"""The commands of docker/compose.yaml, run by hand: each "machine" has a workspace of its own."""

import json
import os
import shutil
import subprocess
from contextlib import suppress
from types import SimpleNamespace

import httpx
import polars as pl
import psutil
import pytest

from affectbench.runtime.processes import answers_http, end_process, free_port
from helpers import (
    REPOSITORY,
    Workspace,
    demo_rows,
    predictions_of,
    slow_detector,
    wait_for,
    write_csv,
)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory, external_postgres):
    root, port, started = tmp_path_factory.mktemp("cluster"), free_port(), []
    (root / "trace").mkdir()
    url, password = f"http://127.0.0.1:{port}", {"AFFECTBENCH_PREFECT_PASSWORD": "for the test"}
    settings = password | {
        "AFFECTBENCH_DATABASE_URL": external_postgres,
        "AFFECTBENCH_PREFECT_URL": url,
        "AFFECTBENCH_STORE": (root / "store").as_uri(),
        "SLOW_PLUGIN_TRACE": str(root / "trace"),
    }

    def start(name, *arguments, environment=settings):
        with (root / f"{name}.log").open("w") as log:
            process = Workspace(root / name, **environment).start(
                *arguments, stdout=log, stderr=log
            )
        started.append(psutil.Process(process.pid))
        return started[-1]

    try:
        start("server", "server", "--port", port, environment=password)
        wait_for(lambda: answers_http(f"{url}/api/health"))
        api = httpx.Client(base_url=f"{url}/api", auth=("affectbench", "for the test"), timeout=60)
        user = Workspace(root / "user", **settings)
        yield SimpleNamespace(root=root, api=api, start=start, user=user, trace=root / "trace")
    finally:
        for process in reversed(started):
            end_process(process, 10)


def working(cluster):
    return {int(path.name): path.read_text() for path in cluster.trace.glob("[0-9]*")}


def test_a_job_ends_by_itself_when_one_of_two_workers_is_killed(cluster):
    workers = [cluster.start(name, "worker", "--pool", "cpu") for name in ("first", "second")]
    wait_for(lambda: len(cluster.api.post("/work_pools/cpu/workers/filter").json()) == 2)
    slow = cluster.user.run("upload", slow_detector(cluster.root, seconds=0.3)).strip()
    deployment = cluster.api.get("/deployments/name/benchmark/cpu").json()["id"]
    (cluster.trace / "hold").touch()
    parameters = {"corpus": "demo", "detectors": [slow, "lexicon"]}
    cluster.api.post(
        f"/deployments/{deployment}/create_flow_run", json={"parameters": parameters}
    ).raise_for_status()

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
    assert list((cluster.root / "store/models").rglob("*.tar"))


def test_gpu_work_waits_for_the_gpu_pool_and_says_so(cluster):
    before = working(cluster)
    detector = slow_detector(cluster.root, name="heavy", needs_gpu=True, batch_size=500)
    run = cluster.user.start("benchmark", "demo", "--detector", detector)
    assert any("heavy is waiting for a GPU worker" in line for line in run.stderr)
    cluster.start("gpu", "worker", "--pool", "gpu")
    output, _ = run.communicate(timeout=240)
    assert run.returncode == 0 and "heavy" in output
    assert [pool for pid, pool in working(cluster).items() if pid not in before] == ["gpu"]


def test_only_the_detection_of_predict_goes_to_the_gpu_pool(cluster):
    before, output = working(cluster), cluster.root / "labelled.csv"
    detector = slow_detector(cluster.root, name="heavy", needs_gpu=True)
    source = write_csv(cluster.root / "new.csv", demo_rows(25, "new"))
    cluster.user.run("predict", source, "-d", detector, "--language", "pt", "--output", output)
    assert pl.read_csv(output)["prediction_status"].to_list() == ["ok"] * 25
    assert [pool for pid, pool in working(cluster).items() if pid not in before] == ["gpu"]
    assert cluster.user.query("SELECT count(*) FROM runs WHERE flow = 'predict'") == [(1,)]


def test_a_wrong_password_is_named(cluster):
    stranger = Workspace(
        cluster.root / "stranger", **cluster.user.extra | {"AFFECTBENCH_PREFECT_PASSWORD": "wrong"}
    )
    assert "refused the password" in stranger.fail("worker")


def test_the_compose_file():
    if not (compose := shutil.which("docker-compose")):
        pytest.skip("install docker-compose to check docker/compose.yaml")
    command = [
        compose,
        "--file",
        REPOSITORY / "docker/compose.yaml",
        "--env-file",
        os.devnull,
        "--profile",
        "gpu",
        "config",
        "--format",
        "json",
    ]
    assert "set it in" in subprocess.run(command, capture_output=True, text=True).stderr
    passwords = {"POSTGRES_PASSWORD": "a", "PREFECT_PASSWORD": "b"}
    services = json.loads(subprocess.check_output(command, env=os.environ | passwords))["services"]
    assert set(services) == {"postgres", "prefect", "cpu-worker", "gpu-worker"}
    for service in services.values():
        assert (
            service["healthcheck"]
            and service["volumes"]
            and service["image"].split(":")[1][0].isdigit()
        )
        assert all(port["host_ip"] == "127.0.0.1" for port in service.get("ports", ()))
