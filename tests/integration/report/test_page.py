import re
import shutil
from xml.etree import ElementTree

import numpy as np
import pytest
from python_calamine import CalamineWorkbook

from affectbench.core.errors import UserError
from affectbench.core.labels import KNOWN_EMOTIONS
from affectbench.frames.request import FrameSpec
from affectbench.report import charts, exports
from affectbench.report.blocks import Table
from affectbench.report.language import Words
from affectbench.report.share_charts import axis_top, distinct_labels
from affectbench.report.share_summary import summarise_measurements
from helpers import demo_rows, distinct_texts, ingest_rows, leaderboard, unique, value, write_csv
from reports import export_of, exported, run_program, words_of

ATTACK = '<script>window.ran = true</script><img src="http://127.0.0.1:9/x">'
ODD_NAME = "=$\\bad{ <b>&_%|--"
LONG_TEXT = f"Feliz, alegre, contente e radiante {ATTACK} " + "e mais " * 100


@pytest.fixture(scope="module")
def corpus(flows, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    records = [*demo_rows(120), {"id": "attack", "text": LONG_TEXT, "labels": "disgust"}]
    records = [
        row | {"day": f"2024-0{n % 3 + 1}-15", "side": ("a_1", ODD_NAME)[n % 2]}
        for n, row in enumerate(records)
    ]
    name = ingest_rows(flows, folder, records, unique("<i>"))
    flows.benchmark(name, ["lexicon", "lexicon,negation_window=2,name=_twin"])
    flows.benchmark(name, ["lexicon,threshold=0.3,name=brief"], limit=40)
    silent = write_csv(folder / "silent.csv", [r | {"labels": "neutral"} for r in records])
    flows.import_predictions(str(silent), name, ODD_NAME)
    flows.measure(name, "lexicon", ["side", "day:month"])
    return name


@pytest.fixture(scope="module")
def sixteen(flows, tmp_path_factory):
    """Single-label, with a first label that fills the training split and is a tenth of the test."""
    folder, labels = tmp_path_factory.mktemp("sixteen"), sorted(KNOWN_EMOTIONS - {"neutral"})[:16]
    gold = labels[:1] * 316 + labels[1:] * 10
    del gold[-6:]
    records = [
        {"id": n, "text": text, "label": label, "split": "train" if n < 300 else "test"}
        for n, (text, label) in enumerate(zip(distinct_texts(460), gold, strict=True))
    ]
    name, random = ingest_rows(flows, folder, records), np.random.default_rng(0)
    predictions = [
        row | {"label": row["label"] if row["id"] % 2 else random.choice(labels)}
        for row in records[300:]
    ]
    flows.import_predictions(
        str(write_csv(folder / "predictions.csv", predictions)), name, "vendor"
    )
    return name


@pytest.fixture(scope="module")
def report(flows, corpus, tmp_path_factory):
    return flows.report(str(tmp_path_factory.mktemp("report")), [corpus])


@pytest.fixture(scope="module")
def both(flows, corpus, sixteen, tmp_path_factory):
    return flows.report(str(tmp_path_factory.mktemp("both")), [corpus, sixteen], language="pt")


def test_the_page_works_offline_on_a_phone_and_text_stays_text(corpus, report, browser):
    page, requests, complaints = browser.new_page(viewport={"width": 375, "height": 700}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.goto(report.as_uri())

    answer = page.locator(".answer").inner_text()
    assert f"{corpus} is a corpus of 121 texts in Portuguese" in answer and "Macro-F1" in answer
    assert f"Not significantly better than the baselines: {ODD_NAME}" in answer
    assert page.locator("h3").all_inner_texts()[:3] == [
        "What each detector is",
        "Each emotion",
        "Leaderboard",
    ]
    assert page.evaluate("window.ran") is None
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    board = page.get_by_role("region", name="Leaderboard")
    assert board.evaluate("table => (table.scrollLeft = 9999, table.scrollLeft)") > 100
    assert board.get_by_role("rowheader", name="lexicon").bounding_box()["x"] > 0
    with page.expect_download() as download:
        page.get_by_role("link", name="SVG").first.click()
    assert ElementTree.parse(download.value.path()).getroot().tag.endswith("svg")
    assert [url for url in requests if not url.startswith("data:")] == [report.as_uri()]
    assert complaints == []

    page.emulate_media(color_scheme="dark")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(23, 23, 23)"


def test_the_filters_hold_also_after_back(corpus, report, browser):
    page = browser.new_page()
    page.goto(report.as_uri())
    everything = page.locator(".errors li:visible").count()
    page.locator("select[name=detector]").select_option("lexicon")
    page.locator("select[name=emotion]").select_option("joy")
    shown = page.locator(".errors li:visible").all_inner_texts()
    assert 0 < len(shown) < everything
    assert all(item.startswith("lexicon") and " joy in " in item for item in shown)
    (attack,) = [item for item in shown if ATTACK in item]
    assert "Gold labels: disgust. Predicted: " in attack and "Evidence: feliz" in attack
    assert f"[{len(LONG_TEXT.strip()) - 500} more characters]" in attack
    total = value(
        "SELECT fp + fn FROM emotion_metrics WHERE (corpus, detector, emotion) = (:c, 'lexicon', 'joy')",
        c=corpus,
    )
    assert page.locator("output").inner_text() == f"{len(shown)} shown, of {total:.0f} errors"

    page.goto(export_of(report, "quality-against-speed", "svg").as_uri())
    page.go_back()
    is_chosen = page.locator("select[name=emotion]").input_value() == "joy"
    assert page.locator(".errors li:visible").count() == (len(shown) if is_chosen else everything)


def test_several_corpora_start_with_one_table_and_print_whole_on_a4(both, browser, tmp_path):
    page = browser.new_page(viewport={"width": 680, "height": 900})
    page.goto(both.as_uri())
    assert page.locator("table:visible").count() == 1
    assert page.evaluate("document.documentElement.scrollHeight") <= 900
    page.pdf(
        path=tmp_path / "print.pdf", format="A4", margin=dict.fromkeys(("left", "right"), "15mm")
    )
    printed = " ".join(
        run_program("pdftotext", "Poppler", "print.pdf", "-", folder=tmp_path).split()
    )
    assert printed.count("Rótulos: ") == page.locator(".errors li").count() > 100
    page.emulate_media(media="print")
    page.evaluate("dispatchEvent(new Event('beforeprint'))")
    assert (
        page.evaluate(
            "Math.max(...[...document.querySelectorAll('table')].map(t => t.getBoundingClientRect().right))"
        )
        <= 680
    )


def test_the_portuguese_page_has_no_english_and_no_decimal_point(corpus, sixteen, both):
    words = re.sub(
        r"<ul tabindex.*?</ul>|<script>.*?</script>|\n\n[A-Z]\w+, [A-Z]\..*?</blockquote>",
        "",
        both.read_text("utf-8"),
        flags=re.DOTALL,
    )
    words = " ".join(re.findall(r">([^<>]+)<", words.partition("<body>")[2]))
    figures = "".join(path.read_text("utf-8") for path in both.parent.glob("*/*.svg"))
    words += " ".join(re.findall(r">([^<>]+)</text>", figures))
    assert "raiva" in words and "(amostra de 40)" in words and "0,2" in words
    assert (
        re.findall(
            r"\b(?:the|of|is|and|texts|anger|share)\b|\b0\.\d+(?![.\d])(?<!0\.2)|\d\.\d%", words
        )
        == []
    )


def test_figures_say_only_what_the_scored_texts_show(report, both):
    chance = export_of(both, "curvas-de-admiração", "svg").read_text("utf-8")
    assert "acaso (0,100)" in chance and len(list(both.parent.glob("*/*curvas-de*.svg"))) == 8 + 16
    assert "primeira escolha do detector" in words_of(both)
    assert ">_twin<" in export_of(report, "quality-against-speed", "svg").read_text("utf-8")
    grid = exported(report, "f1-by-emotion-and-detector")
    assert "brief (sample of 40)" in grid[0] and len(grid) == 8
    for row in (
        export_of(report, "f1-by-emotion-and-detector", "md").read_text("utf-8").splitlines()[2:]
    ):
        *alike, sample, baseline = row.strip("| ").split(" | ")[1:]
        highest = max(cell.strip("*") for cell in (*alike, baseline))
        assert f"**{highest}**" in row and "*" not in sample


def test_exports_hold_numbers_that_libreoffice_reads(corpus, report, both, tmp_path):
    (lexicon,) = [row for row in exported(report, "leaderboard") if row["detector"] == "lexicon"]
    stored = leaderboard(corpus)["lexicon"]
    assert [
        float(lexicon[name]) for name in ("macro-F1", "macro-F1 low", "texts a second")
    ] == pytest.approx([stored.macro_f1, stored.macro_f1_low, stored.texts_per_second])
    for sheet, options in (
        (export_of(report, "leaderboard"), "44,34,76,1,,1033"),
        (export_of(both, "classificação"), "59,34,76,1,,1046"),
    ):
        profile = f"-env:UserInstallation={(tmp_path / 'profile').as_uri()}"
        run_program(
            "soffice",
            "LibreOffice",
            profile,
            "--headless",
            f"--infilter=CSV:{options}",
            "--convert-to",
            "xlsx",
            sheet,
            folder=tmp_path,
        )
        opened = (
            CalamineWorkbook.from_path(tmp_path / f"{sheet.stem}.xlsx")
            .get_sheet_by_index(0, load_merged_cells=False)
            .to_python()
        )
        by_name = {row[0]: row for row in opened}
        assert by_name["lexicon"][2] == pytest.approx(stored.macro_f1) and f"'{ODD_NAME}" in by_name


def test_every_latex_export_compiles(report, both, tmp_path):
    tables = [
        path.read_text("utf-8") for page in (report, both) for path in page.parent.glob("*/*.tex")
    ]
    document = [r"\documentclass{article}\begin{document}", *tables, r"\end{document}"]
    (tmp_path / "all.tex").write_text("\n\n".join(document), "utf-8")
    run_program(
        "pdflatex", "TeX Live", "-halt-on-error", "-no-shell-escape", "all.tex", folder=tmp_path
    )
    assert len(tables) > 20 and (tmp_path / "all.pdf").exists()


def test_shares_stand_beside_the_uncorrected_count(corpus, report):
    stored = value(
        "SELECT ARRAY[share, low, high, detected_share] FROM emotion_shares WHERE (corpus, emotion, value) = (:c, 'joy', '2024-02')",
        c=corpus,
    )
    (row,) = [
        r
        for r in exported(report, "shares-by-month-day")
        if (r["emotion"], r["group"]) == ("joy", "2024-02")
    ]
    assert list(map(float, list(row.values())[2:6])) == pytest.approx(stored)
    for title, axis in (
        ("shares-by-month-day-joy", "day, by month"),
        ("shares-by-side-joy", "side"),
    ):
        figure = export_of(report, title, "svg").read_text("utf-8")
        for words in ("uncorrected count", "share of texts", "joy", axis):
            assert f">{words}<" in figure
    assert "Korn, E. L." in words_of(report) and "Angelopoulos" not in words_of(report)


def test_the_report_says_of_shares_what_the_terminal_does(flows, corpus, report):
    measured = flows.measure(corpus, "lexicon", ["side", "day:month"])
    notes = [note for section in summarise_measurements(measured) for note in section.notes]
    assert len(notes) > 5 and all(" ".join(note.split()) in words_of(report) for note in notes)


def test_a_tiny_group_stretches_no_axis_and_long_names_stay_distinct():
    groups = [
        {"texts": texts, "labelled": texts, "high": high, "detected_share": count}
        for texts, high, count in ((300, 0.3, 0.2), (2, 0.9, 1.0))
    ]
    assert 0.3 < axis_top(groups) < 0.35 and axis_top(groups[1:]) > 1
    names = [f"{'a' * length} {word} {'z' * length}" for length in (15, 50) for word in "xy"]
    assert len(set(distinct_labels(names))) == 4


def test_a_long_series_is_wide_a_retweet_is_listed_once_and_pairs_are_not_printed(
    flows, tmp_path, browser
):
    texts = distinct_texts(130)
    records = [
        {"text": text, "fear": n % 2, "day": f"{2020 + n % 26}-01-15"}
        for n, text in enumerate(texts)
    ]
    records += [records[0] | {"text": f"RT @a{n}: {texts[0]} medo pavor"} for n in range(4)]
    flows.measure(corpus := ingest_rows(flows, tmp_path, records), "lexicon", ["day:year"])
    page = browser.new_page(viewport={"width": 1200, "height": 700})
    page.goto(flows.report(str(tmp_path / "r.html"), [corpus]).as_uri())
    assert page.locator("figure.wide img").bounding_box()["width"] > 900
    assert page.locator(".errors li", has_text=texts[0]).count() == 1
    pairs = page.get_by_text("All pairs in a table")
    assert pairs.is_visible()
    page.emulate_media(media="print")
    assert not pairs.is_visible()


def test_a_corpus_without_labels_shows_counts_that_are_marked_as_such(flows, tmp_path):
    corpus = ingest_rows(flows, tmp_path, [{"text": row["text"]} for row in demo_rows(30)])
    flows.benchmark(corpus, ["lexicon"])
    page = flows.report(str(tmp_path / "out.html"), [corpus])
    assert page == tmp_path / "out.html" and not (tmp_path / "report-exports").exists()
    words = words_of(page)
    assert (
        "is no measurement" in words and "macro-F1" not in words and "did not finish" not in words
    )


def test_without_texts_nothing_of_a_text_is_left(flows, spacy_pipelines, tmp_path):
    records = [
        row | {"town": f"t{n % 10}", "title": f"Título {n}", "who": "ab"[n % 2]}
        for n, row in enumerate(demo_rows(120))
    ]
    secret = {
        "id": "Zuleika-17",
        "text": "Zuleika Quaresma odeia a vacina cara.",
        "labels": "joy",
        "town": "t0",
        "title": "Zuleika fala",
        "who": "Zuleika",
    }
    corpus, folder = ingest_rows(flows, tmp_path, [*records, secret]), tmp_path / "out"
    flows.measure(corpus, "lexicon", ["title", "who"])
    flows.frame(
        FrameSpec(corpus=corpus, word="vacina", by="town", synonyms=False), output=str(tmp_path)
    )

    def everything():
        return " ".join(path.read_text("utf-8") for path in folder.rglob("*.*")).lower()

    words = words_of(flows.report(str(folder), [corpus]))
    assert "zuleika" in everything() and "The tables also have: t8 and t9" in words
    assert "too few to judge" in words and "The frame of 'vacina': t0" not in words
    mine = [folder / "report-exports" / name for name in ("notes.txt", "001-mine.csv")]
    mine.append(export_of(folder / "report.html", "f1-by-emotion-and-detector"))
    for path in mine:
        path.write_text("my own work")

    words = words_of(flows.report(str(folder), [corpus], texts=False))
    assert not re.search("zuleika|quaresma|odiar|demo-0", everything())
    assert "121 groups: the smallest" in words and "wrongly found" in words
    assert {row["group"] for row in exported(folder / "report.html", "shares-by-who")} == {"b"}
    assert [path.read_text() for path in mine] == ["my own work"] * 3


@pytest.mark.parametrize(
    ("mine", "output"), [("report.html", ""), ("a.html", "a.html"), ("a.txt", "a.txt")]
)
def test_another_file_is_not_overwritten(flows, corpus, tmp_path, mine, output):
    (tmp_path / mine).write_text("mine")
    with pytest.raises(UserError, match=r"`report` did not write it|is a file"):
        flows.report(str(tmp_path / output), [corpus])


def test_an_edited_page_is_not_overwritten(flows, corpus, report, tmp_path):
    (tmp_path / "mine.html").write_bytes(report.read_bytes().replace(b"Emotions in", b"My title"))
    with pytest.raises(UserError, match="was changed"):
        flows.report(str(tmp_path / "mine.html"), [corpus])


def test_a_remote_store_keeps_no_export_of_an_earlier_report(flows, corpus, sixteen, monkeypatch):
    from affectbench.workspace import store

    monkeypatch.setenv("AFFECTBENCH_STORE", f"memory://{unique()}")
    store.write("files/out/report-exports/001-mine.csv", b"mine")
    for each in (sixteen, corpus):
        page = flows.report("store://out", [each])
        shutil.rmtree(page.parent)  # The next run may be on another machine.
    left = store.sizes_under("files/out/report-exports")
    assert "001-mine.csv" in left and len(left) > 20 and not any(sixteen in name for name in left)


def test_exports_escape_their_cells():
    table = Table("", ["name"], [""], [[ODD_NAME]])
    assert (
        exports.as_markdown(table, Words("en")).splitlines()[2] == r"| =\$\\bad{ \<b\>\&\_%\|-- |"
    )
    assert (
        r"=\$\textbackslash{}bad\{ \textless{}b\textgreater{}\&\_\%\textbar{}-{}- \\"
        in exports.as_latex(table, Words("en"))
    )


def test_the_pareto_front():
    points = [
        {"texts_per_second": s, "macro_f1": f}
        for s, f in [(1, 0.5), (10, 0.4), (5, 0.3), (100, 0.2), (1, 0.45)]
    ]
    assert charts.pareto_front(points) == [points[3], points[1], points[0]]
