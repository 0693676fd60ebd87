"""The guide's nightly job, with its own files and commands, through a week of good and bad days."""

import io
import json
import re
import shlex
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx
import openpyxl
import polars as pl
import psutil
import psycopg
import pytest
from s3fs import S3FileSystem
from sqlalchemy import make_url

from affectbench.core.labels import PRESENT
from helpers import REPOSITORY, Workspace, catalog_corpus, files_holding, unique, wait_for
from servers import new_database, object_store
from ui import Ui

GUIDE = (REPOSITORY / "docs/guides/run-a-nightly-job.md").read_text()
TABLE = """CREATE TABLE feedback (
    id serial PRIMARY KEY, body text, channel text, customer text, created_at date, updated_at date)"""
WAITING = "SELECT pid FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_database()"


@pytest.fixture
def webhook():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.posts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            self.send_response(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.posts, server.token = [], unique("token")
        server.url = f"http://127.0.0.1:{server.server_port}/{server.token}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


class Shop:
    """A database whose customers write real comments, which the detector was not trained on."""

    def __init__(self, admin_url):
        self.role, self.password = unique().replace("-", "_"), unique("password")
        self.admin_url = new_database(admin_url)
        self.db = psycopg.connect(self.admin_url, autocommit=True)
        self.db.execute(f"{TABLE}; CREATE ROLE {self.role} LOGIN PASSWORD '{self.password}'")
        self.db.execute(f"GRANT SELECT ON feedback TO {self.role}")
        self.db.execute(f"GRANT CREATE ON SCHEMA public TO {self.role}")
        url = make_url(self.admin_url).set(username=self.role, password=self.password)
        self.url = url.render_as_string(False)

        corpus = catalog_corpus("goemotions-ekman")
        labels = pl.DataFrame(corpus.gold == PRESENT, list(corpus.task.emotions))
        comments = (
            corpus.items.hstack(labels).filter(split="test").unique("text", maintain_order=True)
        )
        self.gold = {row["text"]: row for row in comments.iter_rows(named=True)}
        self.angry, self.calm = (
            iter(comments.filter(anger=each)["text"]) for each in (True, False)
        )

    def receive(self, day, angry, calm):
        texts = [next(self.angry) for _ in range(angry)] + [next(self.calm) for _ in range(calm)]
        insert = "INSERT INTO feedback VALUES (DEFAULT, %s, 'app', %s, %s, %s)"
        date = f"2024-03-0{day}"
        rows = [(text, f"c{n % 170}", date, date) for n, text in enumerate(texts)]
        self.db.cursor().executemany(insert, rows)

    def labelled(self):
        return self.db.execute("SELECT id, xmin::text FROM feedback_emotions").fetchall()

    def filled(self, content):
        book = openpyxl.load_workbook(io.BytesIO(content))
        header, *rows = book.worksheets[0].iter_rows()
        for row in rows:
            for title, cell in zip(header[2:], row[2:], strict=True):
                cell.value = int(self.gold[row[1].value][title.value])
        book.save(saved := io.BytesIO())
        return saved.getvalue(), len(rows)


@pytest.fixture
def job(real_corpora, external_postgres, webhook, tmp_path):
    for block in re.findall(r"```yaml\n(.*?)```", GUIDE, re.DOTALL):
        (tmp_path / block.split()[1]).write_text(block)
    shop = Shop(external_postgres)
    with object_store() as s3:
        del s3["AFFECTBENCH_STORE"]
        variables = {"SHOP_URL": shop.url, "ALERTS_URL": webhook.url, "AFFECTBENCH_COMMERCIAL": "1"}
        workspace = Workspace(tmp_path / "workspace", **s3, **variables)
        keys = {"key": s3["AWS_ACCESS_KEY_ID"], "secret": s3["AWS_SECRET_ACCESS_KEY"]}
        bucket = S3FileSystem(endpoint_url=s3["AWS_ENDPOINT_URL"], use_listings_cache=False, **keys)
        try:
            yield shop, workspace, bucket
        finally:
            workspace.run("down")
            shop.db.close()


def test_the_job_alerts_on_the_day_that_changed_and_survives_faults(job, webhook, tmp_path):
    shop, workspace, bucket = job
    shop.receive(1, angry=30, calm=270)
    for line in re.search(r"```shell\n(.*?)```", GUIDE, re.DOTALL)[1].splitlines():
        printed = workspace.run(*shlex.split(line)[1:], cwd=tmp_path)
    ui = Ui(re.search(r"http://[\d.:]+", printed)[0], workspace.run("login").strip())
    deployment = ui.api("deployments/name/study/feedback-nightly", "GET")
    assert deployment["schedules"][0]["active"]
    ui.api(f"deployments/{deployment['id']}/pause_deployment")  # This test may run at 3:00.

    def start():
        return ui.api(f"deployments/{deployment['id']}/create_flow_run", tags=[])["id"]

    def night(outcome="COMPLETED"):
        state = ui.ended(run := start())
        assert state["type"] == outcome, state["message"]
        return run, state["message"]

    def posts(event):
        return [post for post in webhook.posts if post["event"] == f"affectbench.{event}"]

    def anger_by_day():
        sql = "SELECT value, share, low, high FROM emotion_shares WHERE emotion = 'anger' AND period = 'day'"
        return {day: numbers for day, *numbers in workspace.query(sql)}

    night()
    first = shop.labelled()
    assert len(first) == 300

    # The second day is like the first, but the password has changed, and then the connection drops.
    shop.receive(2, angry=30, calm=270)
    shop.db.execute(f"ALTER ROLE {shop.role} PASSWORD 'another'")
    assert "password authentication failed" in night("FAILED")[1]
    shop.db.execute(f"ALTER ROLE {shop.role} PASSWORD '{shop.password}'")
    with psycopg.connect(shop.admin_url) as blocker:
        blocker.execute("LOCK feedback")
        run = start()
        ((pid,),) = wait_for(lambda: shop.db.execute(WAITING).fetchall())
        shop.db.execute("SELECT pg_terminate_backend(%s)", [pid])
    assert "The database in SHOP_URL failed" in ui.ended(run)["message"]
    night()
    assert len(shop.labelled()) == 600 and set(first) < set(shop.labelled())
    wait_for(lambda: len(posts("study.failed")) == 2)
    assert not posts("batch.drifted")

    # The third day is angry, and its run is killed while it writes the labels back.
    shop.receive(3, angry=180, calm=120)
    with psycopg.connect(shop.admin_url) as blocker:
        blocker.execute("LOCK feedback_emotions IN SHARE MODE")
        run = start()
        wait_for(lambda: shop.db.execute(WAITING).fetchall())
        pid = ui.api(f"flow_runs/{run}", "GET")["infrastructure_pid"].split(":")[-1]
        process = psutil.Process(int(pid))
        for each in [*process.children(recursive=True), process]:
            with suppress(psutil.NoSuchProcess):
                each.kill()
    assert ui.ended(run)["type"] == "CRASHED" and len(shop.labelled()) == 600
    night()
    assert (
        len(shop.labelled()) == len(pl.read_parquet(bucket.cat("bucket/feedback.parquet"))) == 900
    )
    (alert,) = wait_for(lambda: posts("batch.drifted"))
    change = alert["changes"][0]
    assert (alert["version"], change["emotion"]) == (3, "anger") and "%" not in alert["text"]
    assert change["mean"] > change["earlier_mean"]
    assert {share for share, _, _ in anger_by_day().values()} == {None}

    # Its sample confirms it. The fourth day has no labels, and is as angry.
    content, count = shop.filled(bucket.cat(alert["sheets"][0]))
    bucket.pipe("bucket/returned/filled.xlsx", content)
    shop.receive(4, angry=180, calm=120)
    night()
    shares = anger_by_day()
    assert count == 200 and len(shop.labelled()) == 1200
    assert shares["2024-03-02"][2] < 0.3 < 0.4 < shares["2024-03-03"][1]
    assert shares["2024-03-04"][0] is None

    # On the fifth, a row breaks a rule.
    shop.receive(5, angry=1, calm=1)
    shop.db.execute("UPDATE feedback SET channel = '<b>fax</b>' WHERE id = 1202")
    run, message = night("FAILED")
    assert "failed validation" in message and anger_by_day() == shares
    assert workspace.query("SELECT texts FROM corpora WHERE corpus = 'feedback'") == [(1200,)]
    link = re.search(r"\[Data Docs\]\((.*?)\)", ui.summary(run))[1]
    assert httpx.get(ui.url + link, trust_env=False).status_code == 401
    assert "&lt;b&gt;fax" in ui.site.get(link).text
    wait_for(lambda: len(posts("study.failed")) == 3)
    assert len(posts("batch.drifted")) == 1
    for secret in (shop.password, webhook.token):
        assert not files_holding(workspace.home, secret)
