"""`affectbench up`, as a user meets it. The tests share one workspace, and the last takes it down."""

import json
import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import httpx
import polars as pl
import pytest
from playwright.sync_api import expect

from helpers import Workspace, demo_rows, files_holding, slow_detector, wait_for, write_csv
from ui import Ui

SECRET = "Zuleica Xavier mora na rua das Oliveiras e está muito feliz"


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    folder = tmp_path_factory.mktemp("up")
    workspace = Workspace(folder / "home", SLOW_PLUGIN_TRACE=str(folder))
    try:
        printed, login = workspace.run("up"), workspace.run("login").strip()
        assert "postgresql://" in printed and login not in printed
        workspace.ui = Ui(re.search(r"http://127\.0\.0\.1:\d+", printed)[0], login)
        yield workspace
    finally:
        workspace.run("down")


def reviews(folder, count):
    records = [{"Frase": r["text"], "labels": r["labels"]} for r in demo_rows(count - 1)]
    return write_csv(folder / "reviews.csv", [{"Frase": SECRET, "labels": "joy"}, *records])


def test_bring_a_file_benchmark_it_label_another_and_take_the_results_away(up, browser, tmp_path):
    ui, page = up.ui, up.ui.log_in(browser)
    new = write_csv(tmp_path / "novos <b>.csv", [{"text": SECRET}, {"text": "que medo"}])
    page.goto(f"{ui.url}/files/")
    page.get_by_label("Add files").set_input_files([reviews(tmp_path, 60), new])
    expect(page.get_by_role("link", name="novos <b>.csv")).to_be_visible()

    mistaken = ui.start("ingest", corpus="reviews.csv", language="pt")
    ingest = ui.submit("ingest", corpus="reviews.csv\n", language="pt", text_column="Frase")
    assert 'Pass "text_column" with one of: Frase' in ui.ended(mistaken)["message"]
    assert ui.ended(ingest)["type"] == "COMPLETED"
    assert "version 1, with 60 texts" in ui.summary(ingest)
    ui.open_summary(ui.submit("benchmark", corpus="reviews"))
    expect(page.get_by_role("row", name=re.compile(r"tfidf 0\.\d+"))).to_be_visible(timeout=90_000)
    expect(page.get_by_role("heading", name="Health of reviews")).to_be_visible()
    assert "Traceback" not in ui.logs(mistaken) and "--text" not in ui.logs(mistaken)

    fields = {"file": new.name, "detector": "tfidf", "trained_on": "reviews"}
    predict, report = (
        ui.submit("predict", output="labelled.csv", **fields),
        ui.start("report", output="out"),
    )
    ui.open_summary(predict)
    with page.expect_download() as download:
        page.get_by_role("link", name="labelled.csv").click()
    assert pl.read_csv(download.value.path())["prediction_status"].to_list() == ["ok", "ok"]
    up.run("download", "labelled.csv", "-o", tmp_path)
    assert (tmp_path / "labelled.csv").read_bytes() == download.value.path().read_bytes()
    assert "`affectbench download NAME --output PATH`" in up.fail(
        "download", "labelled.csv", "-o", tmp_path
    )

    ui.open_summary(report)
    page.get_by_role("link", name="report.html").click()
    expect(page.get_by_role("row", name=re.compile("tfidf")).first).to_be_visible()
    reach = "() => { try { return localStorage.length } catch (error) { return error.name } }"
    assert page.evaluate(reach) == "SecurityError" and ui.outside == []


def test_a_summarys_link_serves_its_own_runs_file_or_none(up):
    ui = up.ui

    def link(flow, **parameters):
        run = ui.start(flow, **parameters)
        assert ui.ended(run)["type"] == "COMPLETED"
        return re.search(r"\]\((/\S+)\)", ui.summary(run))[1]

    fields = {"detector": "lexicon", "language": "pt", "output": "labelled.csv"}
    first = link("predict", file="novos <b>.csv", **fields)
    second = link("predict", file="reviews.csv", layout={"text_column": "Frase"}, **fields)
    assert [ui.site.get(each).status_code for each in (first, second)] == [410, 200]
    reports = [link("report", language=language) for language in ("en", "pt")]
    assert ['lang="en"' in ui.site.get(each).raise_for_status().text for each in reports] == [
        True,
        False,
    ]

    emptied = ui.site.post(f"/api/deployments/{ui.deployment('measure')}/create_flow_run", json={})
    assert emptied.is_client_error and "'corpus' is a required" in emptied.text


def test_an_upload_is_stored_under_its_name_or_refused(up):
    for name, said in [
        ("x" * 300, "too long"),
        ("out", "is a folder"),
        ("reviews.csv/a", "inside a file"),
    ]:
        answer = up.ui.site.put(f"/files/{name}", content=b"text")
        assert answer.status_code == 400 and said in answer.text
    for route in ("files", "reports"):
        assert up.ui.site.get(f"/{route}/{'x' * 300}").status_code == 400
    assert up.ui.site.put("/files/reviews.csv", headers={"If-None-Match": "*"}).status_code == 412


def test_files_need_the_password_and_stay_in_their_folder(up):
    for method, path in [
        ("GET", "files/"),
        ("GET", "files/reviews.csv"),
        ("PUT", "files/x.csv"),
        ("GET", "reports/all/report.html"),
        ("DELETE", "affectbench/runs"),
        ("POST", "affectbench/suites"),
        ("GET", "data-docs/00000000-0000-0000-0000-000000000000.html"),
    ]:
        assert (
            httpx.request(method, f"{up.ui.url}/{path}", auth=("affectbench", "no")).status_code
            == 401
        )
    for path in (
        "files/%2e%2e/%2e%2e/secrets/prefect",
        "reports/%2e%2e/secrets/prefect",
        f"reports/{up.home}/secrets/prefect",
    ):
        assert up.ui.site.get(f"/{path}").status_code == 400


def test_a_schedule_from_the_ui_reads_the_file_anew_and_fails_without_it(up, browser, tmp_path):
    ui, page, deployment = up.ui, up.ui.log_in(browser), up.ui.deployment("benchmark")
    page.goto(f"{ui.base}/deployments/deployment/{deployment}")
    page.get_by_role("button", name="Schedule").first.click()
    page.get_by_text("Parameter Overrides").wait_for()
    ui.fill(corpus="reviews")
    page.wait_for_timeout(500)
    with page.expect_response("**/schedules"):
        page.get_by_role("button", name="Save").click()
    page.goto("about:blank")
    ui.api(f"deployments/{deployment}/schedule", min_runs=3)
    due = {"state": {"type": {"any_": ["SCHEDULED"]}}, "deployment_id": {"any_": [deployment]}}
    first, second, *_ = (
        run["id"]
        for run in ui.api("flow_runs/filter", flow_runs=due, sort="EXPECTED_START_TIME_ASC")
    )

    def fire(run_id):
        now = {"scheduled_time": datetime.now(UTC).isoformat()}
        ui.api(
            f"flow_runs/{run_id}/set_state",
            state={"type": "SCHEDULED", "state_details": now},
            force=True,
        )
        return ui.ended(run_id)

    ui.site.put("/files/reviews.csv", content=reviews(tmp_path, 70).read_bytes()).raise_for_status()
    assert fire(first)["type"] == "COMPLETED"
    assert up.query("SELECT DISTINCT n FROM leaderboard") == [(70,)]
    assert re.search(
        r"now at version 2.*since last time.*\| tfidf \| 0", ui.summary(first), re.DOTALL
    )
    (up.home / "store/files/reviews.csv").unlink()
    assert "read from store://reviews.csv, which is not there" in fire(second)["message"]

    page.goto(f"{ui.base}/deployments/deployment/{deployment}")
    with page.expect_response("**/schedules/*"):
        page.get_by_role("switch").last.click()
    assert [each["active"] for each in ui.api(f"deployments/{deployment}/schedules", "GET")] == [
        False
    ]


def test_a_studys_schedule_fires_and_keeps_what_was_set_in_the_ui(up, tmp_path):
    ui = up.ui
    assert [
        each["active"] for each in ui.api("deployments/name/study/nightly", "GET")["schedules"]
    ] == [False]
    write_csv(tmp_path / "growing.csv", [{"text": row["text"]} for row in demo_rows(40, "again")])
    (tmp_path / "growing.yaml").write_text("{language: pt, files: [{path: growing.csv}]}")
    steps = [{"step": "benchmark", "corpus": "growing.yaml", "detectors": ["lexicon"]}]

    def register(cron):
        schedule = {"cron": cron, "timezone": "America/Sao_Paulo"}
        (tmp_path / "often.yaml").write_text(json.dumps({"schedule": schedule, "steps": steps}))
        return up.run("schedule", tmp_path / "often.yaml"), ui.api(
            "deployments/name/study/often", "GET"
        )

    _, deployment = register("* * * * * */5")
    path, studies = (
        f"deployments/{deployment['id']}",
        "SELECT status FROM runs WHERE flow = 'study'",
    )
    ui.api(f"{path}/schedule", min_runs=3)
    wait_for(lambda: up.query(studies), 240, pause=0.5)
    ui.api(f"{path}/schedules/{deployment['schedules'][0]['id']}", "PATCH", active=False)
    ui.site.post(
        f"/api/{path}/schedules", json=[{"schedule": {"cron": "0 0 1 6 *"}}]
    ).raise_for_status()
    ui.api(path, "PATCH", parameters=deployment["parameters"] | {"limit": 7})

    said, again = register("0 3 * * *")
    assert "paused" in said and again["parameters"]["limit"] == 7
    schedules = {(each["schedule"]["cron"], each["active"]) for each in again["schedules"]}
    assert schedules == {("0 3 * * *", False), ("0 0 1 6 *", True)}
    wait_for(lambda: ("running",) not in up.query(studies), 240)
    assert up.query(
        "SELECT sum(texts_computed) FROM runs WHERE parameters ->> 'corpus' LIKE '%growing.yaml'"
    ) == [(40,)]


def test_no_click_fails_beside_a_run_and_cancelling_is_no_crash(up, tmp_path):
    ui, trace = up.ui, up.home.parent
    (trace / "hold").touch()
    run_id = ui.start("benchmark", corpus="demo", detectors=[slow_detector(tmp_path)], limit=20)
    path = f"/api/deployments/{ui.deployment('explain')}/create_flow_run"
    later = {
        "state": {"type": "SCHEDULED", "state_details": {"scheduled_time": "2100-01-01T00:00:00Z"}}
    }
    with ThreadPoolExecutor(6) as clicks:
        assert set(clicks.map(lambda _: ui.site.post(path, json=later).status_code, range(60))) == {
            201
        }
    assert ui.api("flow_runs/count", flows={"name": {"any_": ["explain"]}}) == 60

    wait_for(lambda: list(trace.glob("[0-9]*")), 240)
    assert "Runs are going on: benchmark" in up.fail("rename", "corpus", "reviews", "other")
    ui.api(f"flow_runs/{run_id}/set_state", state={"type": "CANCELLING"})
    assert ui.ended(run_id)["type"] == "CANCELLED"
    assert up.query(f"SELECT status, error FROM runs WHERE run_id = '{run_id}'") == [
        ("cancelled", None)
    ]
    assert "crash" not in wait_for(lambda: "ancelled" in (logs := ui.logs(run_id)) and logs).lower()


def test_after_a_deletion_no_file_of_the_workspace_holds_the_text(up):
    assert files_holding(up.home, "Zuleica")
    assert "store://labelled.csv" in up.run("delete", "corpus", "reviews", "--yes")
    assert files_holding(up.home, "Zuleica") == files_holding(up.home, "zuleica") == []


def test_status_tells_the_truth_and_down_leaves_nothing(up, shared, tmp_path):
    assert re.search(
        r"cpu running\nAnnotation running at \S+\nDisk .* MB: .*postgres", up.run("status")
    )
    command = up.start("benchmark", "demo", "-d", slow_detector(tmp_path), "--limit", 20)
    (worker,) = [
        process
        for process in up.processes()
        if process.cmdline()[-3:] == ["worker", "--pool", "cpu"]
    ]
    worker.kill()
    assert "cpu crashed" in up.run("status")
    wait_for((up.home.parent / str(command.pid)).exists)
    up.run("down")
    _, said = command.communicate(timeout=20)
    assert command.returncode and said.splitlines()[-1].startswith("Stopped by `affectbench down`")
    wait_for(lambda: not up.processes(), 30)
    assert up.run("status").count("stopped") == 4
    assert "Prefect    running" in shared.run("status")  # The workspace beside it.
