"""`affectbench up`, as a user meets it. The tests share one workspace, and the last takes it down."""

import json
import os
import re

import httpx
import pytest
from playwright.sync_api import expect

from helpers import Workspace, demo_rows, wait_for, write_csv


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("up") / "home")
    try:
        printed = workspace.run("up")
        workspace.ui = re.search(r"http://127\.0\.0\.1:\d+", printed)[0]
        workspace.login = workspace.run("login").strip()
        assert "postgresql://" in printed and workspace.login not in printed
        workspace.api = httpx.Client(
            base_url=f"{workspace.ui}/api", auth=tuple(workspace.login.split(":")), timeout=60
        )
        yield workspace
    finally:
        workspace.run("down")


def test_a_benchmark_from_the_form_to_its_leaderboard(up, browser, tmp_path):
    page, outside = browser.new_page(viewport={"width": 1300, "height": 1500}), []
    page.set_default_timeout(90_000)
    page.route(
        lambda url: not url.startswith(up.ui),
        lambda route: (outside.append(route.request.url), route.abort()),
    )
    page.goto(up.ui)
    page.locator("input[type=password]").fill(up.login)
    page.keyboard.press("Enter")
    page.wait_for_url("**/dashboard**")
    base, deployment = (
        page.url.split("/dashboard")[0],
        up.api.get("/deployments/name/benchmark/cpu").json()["id"],
    )
    page.goto(f"{base}/deployments/deployment/{deployment}/run")
    expect(page.get_by_text("Catalog names, or paths of YAML specs.")).to_be_visible(timeout=90_000)
    with page.expect_response("**/create_flow_run"):
        page.get_by_role("button", name="Submit").click()

    def finished():
        runs = up.api.post(
            "/flow_runs/filter", json={"deployments": {"id": {"any_": [deployment]}}}
        ).json()
        return next((run for run in runs if run["end_time"]), None)

    run = wait_for(lambda: page.wait_for_timeout(500) or finished(), 240)
    page.goto(f"{base}/runs/flow-run/{run['id']}")
    expect(page.get_by_text("Completed").first).to_be_visible(timeout=90_000)
    assert run["name"] == "benchmark demo"
    page.get_by_role("tab", name="Artifacts").click()
    page.get_by_text("Leaderboard of demo").first.click()
    expect(page.get_by_role("row", name=re.compile(r"tfidf 0\.\d+"))).to_be_visible(timeout=90_000)
    page.screenshot(
        path=os.environ.get("AFFECTBENCH_TEST_SCREENSHOT") or tmp_path / "leaderboard.png"
    )
    assert outside == []


def test_a_schedule_fires_twice_and_computes_only_what_is_new(up, tmp_path):
    nightly = up.api.get("/deployments/name/study/nightly").json()
    assert [each["active"] for each in nightly["schedules"]] == [False]
    unlabelled = [{"text": row["text"]} for row in demo_rows(50, "again")]
    write_csv(tmp_path / "growing.csv", unlabelled[:40])
    (tmp_path / "growing.yaml").write_text("{language: pt, files: [{path: growing.csv}]}")
    steps = [{"step": "benchmark", "corpus": "growing.yaml", "detectors": ["lexicon"]}]
    schedule = {"cron": "* * * * * */10", "timezone": "America/Sao_Paulo"}
    (tmp_path / "often.yaml").write_text(json.dumps({"schedule": schedule, "steps": steps}))
    up.run("schedule", tmp_path / "often.yaml")

    computed = """
    SELECT texts_computed FROM runs
    WHERE parameters ->> 'corpus' LIKE '%growing.yaml' AND status = 'completed' AND texts_computed > 0 ORDER BY started_at
    """
    wait_for(lambda: up.query(computed), 240)
    write_csv(tmp_path / "grown.csv", unlabelled).replace(tmp_path / "growing.csv")
    wait_for(lambda: len(up.query(computed)) == 2, 240)
    deployment = up.api.get("/deployments/name/study/often").json()["id"]
    up.api.post(f"/deployments/{deployment}/pause_deployment").raise_for_status()
    assert up.query(computed) == [(40,), (10,)]
    overlaps = """
    SELECT FROM store.runs AS a JOIN store.runs AS b ON a.started_at < b.started_at
    WHERE a.flow = 'study' AND b.flow = 'study' AND b.started_at < coalesce(a.finished_at, now())
    """
    assert up.query(overlaps) == []


def test_status_tells_the_truth_and_down_leaves_nothing(up, shared):
    assert "cpu running" in up.run("status")
    (worker,) = [
        process
        for process in up.processes()
        if process.cmdline()[-3:] == ["worker", "--pool", "cpu"]
    ]
    worker.kill()
    assert "cpu crashed" in up.run("status")
    up.run("down")
    wait_for(lambda: not up.processes(), 30)
    assert up.run("status").count("stopped") == 3
    assert "Prefect    running" in shared.run("status")  # The workspace beside it.
