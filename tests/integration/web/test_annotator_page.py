"""The annotation page, on its real server: in a browser, and by its requests."""

import hashlib
from concurrent.futures import ThreadPoolExecutor

import httpx
import polars as pl
import pytest
from playwright.sync_api import expect

import affectbench
from affectbench.core.errors import UserError
from affectbench.db.connection import advisory_lock
from affectbench.runs.prefect_records import recorded_runs
from affectbench.runs.queries.runs import TIDYING_LOCK
from affectbench.web.annotator.addresses import AnnotationServer
from affectbench.workspace.processes import end_process
from affectbench.workspace.settings import Settings
from annotators import CODEBOOK, Annotator
from helpers import (
    distinct_texts,
    files_holding,
    in_the_warehouse,
    ingest_rows,
    read_rows,
    rows,
    value,
    write_csv,
)

HOSTILE = "<script>document.title='hit'</script><img src=x onerror=alert(1)> {{ 7*7 }} &amp;"
PHONE = {"viewport": {"width": 375, "height": 667}, "has_touch": True, "is_mobile": True}


@pytest.fixture
def study(flows, tmp_path):
    """Makes a corpus, draws from it, and returns its name and each annotator's link."""
    (tmp_path / "book.yaml").write_text(CODEBOOK, "utf-8")

    def make(texts, size, annotators="ana", **options):
        records = [{"text": text, "city": "Xique-Xique"} for text in texts]
        corpus = ingest_rows(flows, tmp_path, records, raw_texts=True)
        return corpus, annotate(
            corpus, size, annotators, codebook=tmp_path / "book.yaml", **options
        )

    return make


def annotate(corpus, size, annotators, **options):
    links = affectbench.annotate(corpus, size, annotators=annotators, **options)
    return dict(links.select("annotator", "link").rows())


def in_force(corpus):
    """The emotions that each annotator's current answer finds in each text."""
    sql = """SELECT annotator, text, array_remove(array_agg(CASE WHEN present THEN emotion END ORDER BY emotion), NULL), count(*)
    FROM added_labels WHERE corpus = :c AND is_current GROUP BY 1, 2"""
    found = rows(sql, c=corpus)
    assert {count for *_, count in found} <= {3}
    return {(annotator, text): emotions for annotator, text, emotions, _ in found}


def stored_answers(corpus):
    return value("SELECT count(*) / 3 FROM added_labels WHERE corpus = :c", c=corpus)


def angry_if_early(text):
    return ["anger"] if text < "h" else ["joy", "ironia"] if text < "n" else []


def shown(page, done):
    expect(page.locator("#progress")).to_contain_text(f"{done} de")
    return page.locator("blockquote").inner_text()


def test_keys_label_undo_skip_and_note_and_the_text_stays_text(study, browser):
    corpus, links = study([f"{HOSTILE} {text}" for text in distinct_texts(3)], 3)
    page = browser.new_page()
    requested = []
    page.on("request", lambda request: requested.append(request.url))
    page.goto(links["ana"])
    first = shown(page, 0)
    assert first.startswith(HOSTILE) and page.title() == "Anotação"
    assert page.locator("html").get_attribute("lang") == "pt" and "Xique" not in page.content()
    assert page.evaluate("document.activeElement.tagName") == "BLOCKQUOTE"
    group = page.get_by_role("group", name="O que o autor sente?")
    expect(group.get_by_role("checkbox", name="Ironia diz o contrário")).to_be_visible()

    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("Marque uma resposta")
    page.keyboard.type("13n")
    page.keyboard.type("sarcasmo? 2")
    page.keyboard.press("Control+Enter")
    second = shown(page, 1)
    assert in_force(corpus) == {("ana", first): ["anger", "ironia"]}

    page.keyboard.press("u")
    assert shown(page, 0) == first and in_force(corpus) == {}
    expect(page.get_by_role("textbox")).to_have_value("sarcasmo? 2")
    expect(page.get_by_role("checkbox", checked=True)).to_have_count(2)
    page.keyboard.type("0\n")
    shown(page, 1)
    page.keyboard.type("s2")
    third = shown(page, 2)
    page.keyboard.type("2\n")
    expect(page.get_by_role("heading")).to_contain_text("Você terminou")
    notes = "SELECT text, skip_reason, note FROM annotator_notes WHERE corpus = :c ORDER BY responded_at"
    assert rows(notes, c=corpus) == [(first, None, "sarcasmo? 2"), (second, "language", None)]

    page.get_by_role("button", name="Rever os textos pulados (1)").click()
    assert shown(page, 2) == second
    assert in_force(corpus) == {("ana", first): [], ("ana", third): ["joy"]}
    assert {url.partition("/static")[0].rstrip("/") for url in requested} == {
        links["ana"].partition("/#")[0]
    }


def test_no_fault_on_a_phone_loses_or_doubles_an_answer(study, browser):
    corpus, links = study(distinct_texts(8), 8)
    context = browser.new_context(**PHONE)
    page, expected = context.new_page(), {}
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(links["ana"])

    def choose(done, tab=page, name="Raiva", emotion="anger"):
        expected["ana", shown(tab, done)] = [emotion]
        tab.get_by_text(name, exact=True).first.tap()

    def tap_next(tab=page):
        tab.get_by_role("button", name="Próximo").tap()

    def check(done, answers=None):
        shown(page, done)
        assert in_force(corpus) == expected and stored_answers(corpus) == (answers or done)

    choose(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    page.reload()  # Before it was sent.
    expect(page.get_by_role("checkbox", name="Raiva")).to_be_checked()
    page.get_by_role("button", name="Próximo").dblclick(delay=40)
    check(1)

    choose(1)
    context.set_offline(True)
    tap_next()
    expect(page.get_by_role("alert")).to_contain_text("Ainda não foi salvo")
    assert stored_answers(corpus) == 1
    context.set_offline(False)
    check(2)

    choose(2)  # The server takes it, its reply is lost, and the annotator reloads.
    page.route("**/", lambda route: (route.fetch(), route.abort()), times=1)
    tap_next()
    expect(page.get_by_role("alert")).to_contain_text("Ainda não foi salvo")
    page.reload()
    check(3)

    choose(3)  # A hotel's Wi-Fi answers in the server's place.
    page.route("**/", lambda route: route.fulfill(body="<h1>Welcome</h1>"), times=1)
    tap_next()
    check(4)

    choose(4)
    server = AnnotationServer(Settings())
    process = server.daemon.process()
    process.kill()
    end_process(process)
    tap_next()
    expect(page.get_by_role("alert")).to_contain_text("Ainda não foi salvo")
    server.start()
    check(5)

    other = context.new_page()
    other.goto(links["ana"])
    choose(5, other)
    tap_next(other)
    shown(other, 6)
    choose(5, name="Alegria", emotion="joy")
    tap_next()
    expect(page.get_by_text("A nova resposta substitui")).to_be_visible()
    check(6, answers=7)


def test_a_form_that_comes_often_late_or_wrong_is_stored_at_most_once(study):
    corpus, links = study(distinct_texts(5), 5)
    ana, stale = Annotator(links["ana"]), Annotator(links["ana"])
    text, form = ana.text, ana.form("anger")
    with ThreadPoolExecutor(8) as taps:
        assert set(taps.map(lambda _: ana.send(**form), range(16))) == {200}
    stale.answer(skip_reason="other")
    assert "continua valendo" in stale.page
    assert in_force(corpus) == {("ana", text): ["anger"]} and stored_answers(corpus) == 1

    ana.undo()
    ana.send(**form)  # A retry that was under way.
    assert ana.text == text and in_force(corpus) == {}
    assert not value("SELECT bool_or(came_back) FROM sampled_texts WHERE corpus = :c", c=corpus)

    good = ana.form("joy")
    for wrong in (
        {"chosen": ["fear"]},
        {"place": "x"},
        {"key": "1"},
        {"note": "x" * 5000},
        {"skip_reason": "?"},
    ):
        assert ana.send(**good | wrong) == 400
    assert ana.send(**good | {"note": "x" * 2**21}) == 413
    with advisory_lock(TIDYING_LOCK):
        assert ana.send(**good) == 503
    assert in_force(corpus) == {}


def test_a_link_opens_only_its_own_texts_and_only_while_it_is_valid(study, shared):
    corpus, links = study(distinct_texts(30), 20, "ana,bia")
    ana, bia = Annotator(links["ana"]), Annotator(links["bia"])
    bia.answer("joy", note="só da bia")
    bias_response = bia.find(r'id="undo" value="(\d+)"')
    ana.send(action="undo", response=bias_response)
    ana.send(**ana.form("anger") | {"place": 20})
    seen = Annotator(links["ana"]).label(lambda _: [])
    dealt = "SELECT text FROM sampled_texts WHERE corpus = :c AND annotator = 'ana'"
    assert set(seen) == {text for (text,) in rows(dealt, c=corpus)} and len(seen) == 12
    assert len(in_force(corpus)) == 13

    for path in (
        "api/health",
        "api/deployments/filter",
        "files/",
        "home/",
        "static/../rendering.py",
    ):
        assert ana.client.get(ana.url + path).status_code == 404
    for token in ("", "x", ana.token[:-1], hashlib.sha256(ana.token.encode()).hexdigest()):
        assert (
            httpx.post(ana.url, headers={"Authorization": f"Bearer {token}".strip()}).status_code
            == 403
        )
    assert ana.url.startswith("http://127.0.0.1:")
    assert not in_the_warehouse(ana.token) and not files_holding(Settings().home, ana.token)
    assert ana.token not in str(recorded_runs())

    form = bia.form("anger")
    shared.run("links", "revoke", corpus, "Bia")
    assert bia.send(**form) == 403 and "revogado" in bia.page and "não foi salvo" in bia.page
    renewed = Annotator(shared.run("links", "renew", corpus, "bia", "--days", 2).split()[1])
    assert bia.send() == 403 and "1 de 12" in renewed.page
    rows("UPDATE store.links SET expires_at = expires_at - interval '2 days'")
    assert renewed.send(**form) == 403 and "expirou" in renewed.page and ana.send() == 200
    assert "expired" in shared.run("links", "list", corpus)
    assert len(in_force(corpus)) == 13


def shares(corpus):
    sql = "SELECT emotion, labelled, share, low, high FROM emotion_shares WHERE corpus = :c ORDER BY 1"
    return rows(sql, c=corpus)


def test_the_page_and_a_sheet_give_the_same_draw_labels_and_shares(study, flows, tmp_path):
    texts = distinct_texts(120)
    on_page, links = study(texts, 60, "ana,bia", seed=3)
    on_sheets = ingest_rows(flows, tmp_path, [{"text": text} for text in texts])
    book = str(tmp_path / "book.yaml")
    flows.sample(
        on_sheets, 60, str(tmp_path / "s.csv"), annotators=["ana", "bia"], seed=3, codebook=book
    )
    for name, choose in {
        "ana": angry_if_early,
        "bia": lambda text: angry_if_early(text[1:]),
    }.items():
        answers = Annotator(links[name]).label(choose)
        sheet = read_rows(tmp_path / f"s-{name}.csv")
        assert [row["text"] for row in sheet] == list(answers)
        headers = {"Raiva": "anger", "Alegria": "joy", "Ironia": "ironia"}
        assert list(sheet[0]) == ["id", "text", *headers, "annotator"]
        filled = [
            row | {h: int(e in answers[row["text"]]) for h, e in headers.items()} for row in sheet
        ]
        flows.add_labels(
            str(write_csv(tmp_path / f"{name}.csv", filled)), on_sheets, label_origin="human"
        )
    live = "SELECT emotion, texts, krippendorff_alpha FROM store.agreement WHERE corpus = :c AND is_live = :live ORDER BY 1"
    assert rows(live, c=on_page, live=True) == rows(live, c=on_sheets, live=False) != []

    for corpus in (on_page, on_sheets):
        flows.measure(corpus, "lexicon")
    labels = "SELECT text, annotator, emotion, present, label_origin, is_decisive, codebook_version FROM added_labels WHERE corpus = :c ORDER BY 1, 2, 3"
    assert rows(labels, c=on_page) == rows(labels, c=on_sheets)
    assert shares(on_page) == shares(on_sheets) and shares(on_page)[0].labelled == 60

    fewer = write_csv(tmp_path / "fewer.csv", [{"text": text} for text in texts[:60]])
    flows.ingest(str(fewer), on_page, "pt", detach_labels=True)
    assert rows(live, c=on_page, live=True) == rows(live, c=on_page, live=False)
    assert rows(live, c=on_page, live=True) != rows(live, c=on_sheets, live=True)


def test_a_measurement_rests_on_its_version_and_allows_for_skips(
    study, flows, monkeypatch, tmp_path
):
    from affectbench.measurement import pipeline

    corpus, links = study(distinct_texts(200, seed=1), 50)
    ana = Annotator(links["ana"])
    last = list(ana.label(angry_if_early, 30))[-1]
    load_population = pipeline.load_population
    with monkeypatch.context() as patched:  # Ana goes on during the run.
        patched.setattr(
            pipeline,
            "load_population",
            lambda v: ana.label(angry_if_early, 5) and load_population(v),
        )
        flows.measure(corpus, "lexicon")
    assert {row.labelled for row in shares(corpus)} == {30}
    assert (
        "latest answers, on 5 texts" in flows.report(str(tmp_path / "r.html"), [corpus]).read_text()
    )

    for _ in range(6):
        ana.undo()
    assert ana.text == last and "já está em uso" in ana.page and len(in_force(corpus)) == 30
    ana.answer("anger", "joy")
    assert in_force(corpus)["ana", last] == ["anger", "joy"]
    flows.measure(corpus, "lexicon")
    before = shares(corpus)[0]

    while ana.text:  # At the end of a sheet, these would pass for texts that she did not get to.
        ana.answer(skip_reason="distressing")
    notes = " ".join(flows.measure(corpus, "lexicon").notes)
    after = shares(corpus)[0]
    assert "ana skipped texts" in notes
    assert after.share is None or after.high - after.low > before.high - before.low + 0.2


def test_a_changed_definition_is_a_new_version_that_measure_and_the_report_name(
    study, flows, tmp_path
):
    corpus, links = study(distinct_texts(90, seed=2), 25)
    Annotator(links["ana"]).label(angry_if_early)
    Annotator(annotate(corpus, 10, ())["ana"]).label(angry_if_early)
    assert "codebook" not in " ".join(flows.measure(corpus, "lexicon").notes)

    (tmp_path / "book.yaml").write_text(CODEBOOK.replace("diz o contrário", "zomba"), "utf-8")
    second = Annotator(annotate(corpus, 20, (), codebook=tmp_path / "book.yaml")["ana"])
    assert "zomba" in second.page
    second.label(angry_if_early)
    (note,) = [note for note in flows.measure(corpus, "lexicon").notes if "codebook" in note]
    assert "ironia mix" in note and "35 texts under version 1, 20 texts under version 2" in note
    report = flows.report(str(tmp_path / "r.html"), [corpus]).read_text("utf-8")
    assert (
        "were asked “What does the author feel?”" in report
        and "contentamento ou diversão" in report
    )
    assert "The labels of ironia were not all given under the same guidelines" in report


def test_texts_of_a_revoked_or_unfinished_draw_still_give_a_share(study, flows):
    from affectbench.annotation.queries.links import batches_of, revoke_links

    corpus, _ = study(distinct_texts(40, seed=3), 30)
    revoke_links([batches_of(corpus)[0].batch])
    second = annotate(corpus, 30, "ana")["ana"]
    chances = "SELECT DISTINCT round(chance::numeric, 6) FROM sampled_texts WHERE corpus = :c"
    assert rows(chances, c=corpus) == [(0.75,)]

    answers = Annotator(second).label(angry_if_early, 10)
    answers |= Annotator(annotate(corpus, 30, "ana")["ana"]).label(angry_if_early)
    answers |= Annotator(annotate(corpus, 1, "bia", purpose="overlap")["bia"]).label(angry_if_early)
    more = [{"text": text} for text in [*answers, *distinct_texts(1)]]
    flows.ingest(str(write_csv(Settings().folder("scratch") / "more.csv", more)), corpus, "pt")
    flows.measure(corpus, "lexicon")  # With the new text, it is no census.
    assert {row.labelled for row in shares(corpus)} == {40}


def test_a_deleted_text_leaves_the_page_the_notes_and_the_codebook(workspace, tmp_path):
    secret = "Zuleica Xavier mora na rua das Oliveiras e está muito feliz hoje"
    records = [{"id": str(n), "text": text} for n, text in enumerate([secret, *distinct_texts(3)])]
    (tmp_path / "book.yaml").write_text(CODEBOOK.replace("Que absurdo!", secret), "utf-8")
    workspace.run("ingest", write_csv(tmp_path / "posts.csv", records), "--language", "pt")
    said = workspace.run(
        "annotate",
        "posts",
        "--size",
        4,
        "--annotators",
        "ana",
        "--codebook",
        tmp_path / "book.yaml",
    )
    (link,) = [word for word in said.split() if word.startswith("http://")]
    ana = Annotator(link)
    while ana.text:
        ana.answer("joy", note=f"como em: {secret}")
    ana.undo()
    for sheet in ("store://sheet.xlsx", "store://sheet.csv"):  # Their instructions quote it too.
        workspace.run(
            "sample", "posts", "--size", 1, "--for", "overlap", "--annotators", "bia", "-o", sheet
        )
    workspace.run("rename", "corpus", "posts", "mine")
    workspace.run("delete", "texts", "mine", "--id", 0, "--yes")
    assert not files_holding(workspace.home, "Zuleica")
    instructions = pl.read_excel(
        workspace.home / "store/files/sheet-bia.xlsx", sheet_id=2, engine="openpyxl"
    ).write_csv()
    assert "Odeio" in instructions and "Zuleica" not in instructions
    ana = Annotator(link)
    ana.label(lambda _: ["joy"])
    assert "3 de 3" in ana.page
    assert workspace.query("SELECT examples FROM codebooks WHERE emotion = 'anger'") == [
        (["<b>Odeio</b> {{ isso }}"],)
    ]


def test_an_llm_is_asked_what_the_annotators_are(flows, scripted, tmp_path):
    texts = ["Que absurdo!", *distinct_texts(3)]
    corpus = ingest_rows(flows, tmp_path, [{"text": text} for text in texts])
    (tmp_path / "book.yaml").write_text(CODEBOOK.replace("feels", "evokes"), "utf-8")
    Annotator(annotate(corpus, 4, "ana", codebook=tmp_path / "book.yaml")["ana"])

    def prompts(detector=scripted.detector, **options):
        scripted.requests.clear()
        affectbench.benchmark(corpus, detector, least_coverage=0, **options)
        return [request["messages"][-1]["content"] for request in scripted.requests]

    prompt = next(each for each in prompts() if texts[1] in each)
    for words in (
        "evoke in a reader?",
        "Julgue só o que",
        "- anger (Raiva): irritação",
        "- ironia: diz o",
        "<b>Odeio</b> {{ isso }}",
    ):
        assert words in prompt
    assert "Que absurdo" not in prompt  # It is a text of the corpus.
    assert prompts() == []
    papers = prompts(f"{scripted.detector},offered=[anger]", ignore_codebook=True)
    assert "elicits" in papers[0] and "Raiva" not in papers[0]


def test_a_single_label_corpus_takes_exactly_one_choice_in_english(flows, tmp_path):
    records = [
        {"text": text, "label": ["joy", "fear"][n % 2]} for n, text in enumerate(distinct_texts(6))
    ]
    corpus = ingest_rows(flows, tmp_path, records, language="en", labels="single")
    with pytest.raises(UserError, match="Say who is to label"):
        annotate(corpus, 2, ())
    ana = Annotator(annotate(corpus, 2, "ana")["ana"])
    assert 'type="radio"' in ana.page and " checked" not in ana.page and "Choose one." in ana.page
    form = ana.form()
    assert [ana.send(**form | {"chosen": each}) for each in ([], ["joy", "fear"], ["joy"])] == [
        400,
        400,
        200,
    ]
    assert affectbench.sql("SELECT * FROM codebooks").filter(pl.col("corpus") == corpus).is_empty()
