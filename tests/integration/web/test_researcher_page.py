"""The researcher's pages. The tests share one workspace, in which `up` has run."""

import csv
import io
import os
import re
import time
from pathlib import Path
from unittest.mock import patch

import httpx
import pytest
from playwright.sync_api import expect

from affectbench.web.authentication import sign_in_link
from annotators import CODEBOOK, Annotator
from helpers import Workspace, demo_rows, files_holding, wait_for
from ui import Ui

NAME = "posts <b>&#"
TRUTH = {row["text"]: row["labels"].split("|") for row in demo_rows(120)}


@pytest.fixture(scope="module")
def up(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("up") / "home")
    try:
        workspace.link = workspace.run("up").split()[-1]
        workspace.ui = Ui(workspace.link.partition("/home/")[0], workspace.run("login").strip())
        yield workspace
    finally:
        workspace.run("down")


class Researcher:
    """A browser that counts its clicks. Filling a field or choosing a file is one too."""

    def __init__(self, browser, up):
        self.page = page = browser.new_page(viewport={"width": 1200, "height": 900})
        self.clicks, self.problems = 0, []
        page.set_default_timeout(40_000)
        expect.set_options(timeout=40_000)
        page.on("pageerror", lambda error: self.problems.append(error))
        page.on(
            "request",
            lambda request: request.url.startswith(up.ui.url) or self.problems.append(request.url),
        )
        page.goto(up.link)
        expect(page.get_by_role("heading", name="Your corpora")).to_be_visible()

    def click(self, name):
        self.clicks += 1
        self.page.get_by_role("button", name=name, exact=True).click()

    def field(self, label):
        self.clicks += 1
        return self.page.get_by_label(re.compile(f"^\\s*{label}")).first

    def expect_next_step(self, words):
        expect(self.page.locator(".next")).to_contain_text(words)
        if folder := os.environ.get("SCREENSHOTS"):
            self.page.screenshot(path=Path(folder, f"{words}.png"), full_page=True)


def posts(folder, count=120):
    """A file as Excel saves it in Brazil."""
    path = folder / f"{NAME}.csv"
    with path.open("w", encoding="cp1252", errors="replace", newline="") as file:
        lines = [(n, f"15/0{n % 2 + 1}/2024", text) for n, text in enumerate(TRUTH)]
        csv.writer(file, delimiter=";").writerows([("id", "data", "texto"), *lines[:count]])
    return path


def truth(text):
    return [emotion for emotion in ("anger", "joy") if emotion in TRUTH.get(text, ())]


def test_from_an_unlabelled_file_to_a_report_in_at_most_15_clicks(up, browser, tmp_path):
    me = Researcher(browser, up)
    page = me.page
    assert "sign-in" not in page.url
    me.field("File of texts").set_input_files(posts(tmp_path))
    expect(page.locator("#preview")).to_contain_text(
        re.compile("120 texts from the column texto.*1252")
    )
    expect(page.get_by_label("Language")).to_have_value("pt")
    assert up.query("SELECT * FROM corpora") == []
    me.click("Import")
    me.expect_next_step("Draw texts")

    (tmp_path / "book.yaml").write_text(CODEBOOK, "utf-8")
    me.field("Annotators").fill("ana, bia")
    me.field("Texts").fill("80")
    me.field("Or take the codebook").set_input_files(tmp_path / "book.yaml")
    expect(page.locator("#codebook")).to_have_value(CODEBOOK)
    me.click("Draw for the browser")
    me.expect_next_step("Create the annotators' links")
    me.click("Create the links")
    me.expect_next_step("96 answers to go")
    ana, bia = (
        Annotator(page.get_by_label(f"{name}, until").input_value()) for name in ("ana", "bia")
    )

    anas = ana.label(lambda text: truth(text) + ["ironia"] * ("!" in text))
    bias = bia.label(truth)
    disputed = [text for text in anas.keys() & bias.keys() if anas[text] != bias[text]]
    page.reload()
    me.expect_next_step(f"Adjudicate {len(disputed)} text")
    rate = sum("anger" in each for each in bias.values()) / 48
    expect(
        page.get_by_role("row", name=re.compile(f"^anger 16 100% .* {rate:.0%} of 48$"))
    ).to_be_visible()
    me.click("Adjudicate")
    for done in range(len(disputed)):
        expect(page.locator("#progress")).to_contain_text(f"{done} de {len(disputed)}")
        expect(page.locator(".disputed")).to_contain_text(re.compile(r"Sim: ana\.\s+Não: bia"))
        page.keyboard.type("3\n")
    me.clicks += 1
    expect(page.get_by_role("heading")).to_contain_text("Você terminou")
    page.get_by_role("link", name="Voltar ao corpus").click()
    me.expect_next_step("Measure the emotions")

    me.clicks += 1
    page.get_by_role("group", name="Compare these groups").get_by_label("data").select_option(
        "data:month"
    )
    me.click("Measure")
    me.expect_next_step("Open the report")
    labelled = {text: 0.5 * ("ironia" in anas.get(text, ())) for text in anas | bias}
    assert len(labelled) == 80
    gold = (
        "SELECT count(*) FILTER (WHERE present), count(*) FROM gold_labels WHERE emotion = 'ironia'"
    )
    assert up.query(gold) == [(sum(map(bool, labelled.values())), 80)]
    ((share,),) = up.query(
        "SELECT share FROM emotion_shares WHERE emotion = 'joy' AND attribute IS NULL"
    )
    expect(page.locator("#measure").get_by_role("row", name=f"joy 80 {share:.1%}")).to_be_visible()
    me.click("Open the report")
    expect(page.get_by_role("heading", name="Shares by month (data)")).to_be_visible()
    assert me.clicks <= 15 and me.problems == []
    for secret in (ana.token, up.link.partition("=")[2]):
        assert not files_holding(up.home, secret)

    page.go_back()
    page.get_by_text("The latest runs").click()
    page.get_by_role("link", name=f"measure {NAME}").click()
    page.get_by_role("link", name="See the run in Prefect").click()
    expect(page.get_by_text("Measure 3. Get the shares")).to_be_visible()  # With no second login.


def post(up, path, **fields):
    return up.ui.site.post(f"/home/{path}", data={"corpus": NAME} | fields)


def test_a_mistake_is_named_and_starts_no_run(up):
    runs = up.ui.api("flow_runs/count")
    draw = {"size": 5, "annotators": "ana", "codebook": CODEBOOK}
    for path, fields, words in [
        ("annotate", draw | {"codebook": "categories: [{name: a}]"}, "question"),
        (
            "annotate",
            draw | {"codebook": CODEBOOK.replace("Ironia", "=1+1")},
            "must start with a letter",
        ),
        ("annotate", draw | {"size": 0}, "size"),
        ("annotate", draw | {"corpus": "other\0"}, "There is no corpus"),
        ("benchmark", {}, "at least one"),
        ("review", {"reviewer": "me"}, "No disagreement"),
        ("links", {"days": 30, "batches": "1:0"}, "changed meanwhile"),
        ("delete", {"kind": "corpus", "seen": "old"}, "Nothing was deleted"),
    ]:
        answer = post(up, path, **fields)
        assert answer.status_code == 400 and words in answer.text, (path, answer.text)
    up.ui.site.put("/files/odd.csv", content=b"a,b\n<i>x</i>,y\n")
    assert "`text_column`" in post(up, "preview", file="odd.csv", corpus="").text
    assert "&lt;i&gt;x" in post(up, "preview", file="odd.csv", text_column="a", more="").text
    assert up.ui.api("flow_runs/count") == runs


def test_the_pages_need_a_sign_in_and_refuse_other_sites(up):
    from affectbench.web.researcher.routes import ROUTES

    url = up.ui.url
    routes = [
        (each.path.replace("{draw_id}", "1"), "POST" if "POST" in each.methods else "GET")
        for each in ROUTES[2:]
    ]
    assert len(routes) > 15
    with httpx.Client(base_url=url) as visitor:
        for path, method in routes:
            assert visitor.request(method, path).status_code == 401
        token = up.link.partition("=")[2]
        password = up.ui.login.partition(":")[2]
        with (
            patch.dict(os.environ, AFFECTBENCH_PREFECT_PASSWORD=password),
            patch("time.time", return_value=time.time() - 3700),
        ):
            expired = sign_in_link(url).partition("=")[2]
        for wrong in ({"token": expired}, {"token": token[:-2]}, {"password": "no"}, {}):
            assert visitor.post("/home/sign-in", data=wrong).status_code == 403
        visitor.cookies[f"affectbench-{url.rpartition(':')[2]}"] = token
        assert visitor.get("/home/").status_code == 401
        visitor.cookies.clear()

        assert (
            "HttpOnly" in visitor.post("/home/sign-in", data={"token": token}).headers["set-cookie"]
        )
        assert visitor.get("/home/").status_code == 200
        assert visitor.post("/api/deployments/filter").status_code == 401
        changes = [
            *(each for each in routes if each[1] == "POST"),
            ("/files/x.csv", "PUT"),
            ("/affectbench/suites", "POST"),
            ("/home/sign-in", "POST"),
        ]
        for headers in (
            {"Sec-Fetch-Site": "cross-site"},
            {"Sec-Fetch-Site": "same-site"},
            {"Origin": "null"},
            {"Origin": "http://127.0.0.1:1"},
        ):
            for path, method in changes:
                assert "another site" in visitor.request(method, path, headers=headers).text
        assert visitor.post("/home/adjudicate/1").status_code == 403  # It holds ana's votes.


def test_the_forms_offer_the_corpus_and_the_summaries_lead_to_its_page(up):
    form = f"deployments/{up.ui.deployment('measure')}"
    wait_for(lambda: NAME in str(up.ui.api(form, "GET")["parameter_openapi_schema"]), pause=1)
    for run in up.ui.api(
        "flow_runs/filter", flows={"name": {"any_": ["ingest", "annotate", "measure"]}}
    ):
        summary = up.ui.summary(run["id"])
        assert (
            "(/home/corpus?name=posts+%3Cb%3E%26%23)" in summary and "affectbench " not in summary
        )


def test_the_form_takes_the_options_of_a_study_and_offers_them_again(up):
    fields = {"by": "data:month", "event": "data=2024-02-01", "hypothesis": "Raiva~event(data)\r\n"}
    fields |= {"more_by": "Data:quarter * data:month", "control": "", "weight": ""}
    started = post(up, "measure", detector="lexicon", **fields).text
    assert up.ui.ended(re.search(r"flow-run/([\w-]+)", started)[1])["type"] == "COMPLETED"
    page = up.ui.site.get("/home/corpus", params={"name": NAME}).text
    assert ">data:quarter*data:month</textarea>" in page
    assert ">data=2024-02-01</textarea>" in page and ">anger~event(data:month)</textarea>" in page


def test_the_researcher_cannot_answer_for_a_reviewer_who_has_a_link(up):
    def page():
        return up.ui.site.get("/home/progress", params={"name": NAME}).text

    ((batch,),) = up.query("SELECT batch FROM annotation_progress WHERE purpose = 'review'")
    assert f"adjudicate/{batch}" in page() and post(up, f"adjudicate/{batch}").status_code == 200
    post(up, "links", days=1, batches=f"{batch}:0").raise_for_status()
    assert "adjudicate/" not in page() and post(up, f"adjudicate/{batch}").status_code == 403


def test_benchmark_download_correct_the_file_and_delete(up, browser, tmp_path):
    me = Researcher(browser, up)
    page = me.page
    page.on("dialog", lambda dialog: dialog.accept())
    page.get_by_role("link", name=NAME).click()
    me.click("Benchmark")
    expect(page.locator(".summary")).to_contain_text("Leaderboard of")
    with page.expect_download() as download:
        page.get_by_role("link", name="Every annotator's answers").click()
    answers = list(csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig"))))
    assert [(len(answers),)] == up.query("SELECT count(*) FROM added_labels")
    assert all(answer["item_id"].isdigit() for answer in answers)
    for link in page.locator("a[href*='/download']").all():
        up.ui.site.get(link.get_attribute("href")).raise_for_status()

    page.get_by_text("Upload a new version").click()
    me.field("File with all texts").set_input_files(posts(tmp_path, 100))
    me.click("Import")
    expect(page.locator("#importing")).to_contain_text("would detach the labels")

    page.get_by_text("Delete", exact=True).click()
    me.click("Delete the corpus…")
    expect(page.locator("#deleting")).to_contain_text("added labels")
    assert len(up.query("SELECT * FROM corpora")) == 1
    me.click("Delete for good")
    expect(page.get_by_text("There are none yet")).to_be_visible()
    assert up.query("SELECT * FROM codebooks") == [] and me.problems == []
    assert not files_holding(up.home, max(TRUTH, key=lambda text: text.isascii() * len(text)))
