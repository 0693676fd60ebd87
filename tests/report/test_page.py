import csv
from xml.etree import ElementTree

import pytest

from affectbench.core.errors import UserError
from affectbench.report import charts, exports
from helpers import demo_rows, ingest_rows, unique, write_csv

ATTACK = '<script>window.ran = true</script><img src="http://127.0.0.1:9/x">'
ODD_NAME = "=$\\bad{ <b>&_%|"


@pytest.fixture(scope="module")
def corpus(flows, tmp_path_factory):
    folder = tmp_path_factory.mktemp("corpus")
    records = [
        *demo_rows(120),
        {
            "id": "attack",
            "text": f"Feliz, alegre, contente e radiante {ATTACK}",
            "labels": "disgust",
        },
    ]
    name = ingest_rows(flows, folder, records, unique("<i>"))
    flows.benchmark(name, ["lexicon", "lexicon,negation_window=2,name=twin"])
    flows.import_predictions(
        str(write_csv(folder / "silent.csv", [r | {"labels": "neutral"} for r in records])),
        name,
        ODD_NAME,
    )
    return name


def test_the_page_works_offline_and_text_stays_text(flows, corpus, browser, tmp_path):
    address = flows.report(str(tmp_path), [corpus]).as_uri()
    page, requests, complaints = browser.new_page(viewport={"width": 375, "height": 700}), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("pageerror", lambda error: complaints.append(error))
    page.goto(address)

    answer = page.locator(".answer").inner_text()
    assert (
        corpus in answer
        and "The best detector is" in answer
        and "Statistically tied with it" in answer
    )
    assert (
        "The cheapest of these is" in answer
        and f"always giving the same answer: {ODD_NAME}." in answer
    )
    headings = page.locator("h3").all_inner_texts()
    assert headings == [
        "Leaderboard",
        "Each emotion",
        "Errors",
        "Health and validation",
        "Credits and provenance",
    ]

    everything = page.locator(".errors li:visible").count()
    page.get_by_label("Detector").select_option("lexicon")
    page.locator("select[name=emotion]").select_option("joy")
    shown = page.locator(".errors li:visible").all_inner_texts()
    assert 0 < len(shown) < everything and all(
        item.startswith("lexicon") and " joy in " in item for item in shown
    )
    assert any(ATTACK in item and "Evidence: feliz" in item for item in shown)
    assert page.evaluate("window.ran") is None
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    with page.expect_download() as download:
        page.get_by_role("link", name="SVG").first.click()
    assert ElementTree.parse(download.value.path()).getroot().tag.endswith("svg")
    assert [url for url in requests if not url.startswith("data:")] == [
        address
    ] and complaints == []

    (board,) = (tmp_path / "report-exports").glob("*-leaderboard.csv")
    assert f"'{ODD_NAME}" in [
        row["detector"] for row in csv.DictReader(board.read_text("utf-8-sig").splitlines())
    ]
    assert board.with_suffix(".md").exists() and board.with_suffix(".tex").exists()


def test_texts_can_be_left_out(flows, corpus, tmp_path):
    html = flows.report(str(tmp_path), [corpus], texts=False).read_text("utf-8")
    assert "wrongly found" in html and "radiante" not in html and "Evidence" not in html


def test_another_file_is_not_overwritten(flows, corpus, tmp_path):
    (tmp_path / "report.html").write_text("mine")
    with pytest.raises(UserError, match="not a report of ours"):
        flows.report(str(tmp_path), [corpus])


def test_exports_escape_their_cells():
    cells = [["name"], [ODD_NAME]]
    assert exports.as_markdown(cells).splitlines()[2] == r"| =\$\\bad{ \<b\>\&\_%\| |"
    assert (
        r"=\$\textbackslash{}bad\{ \textless{}b\textgreater{}\&\_\%\textbar{} \\"
        in exports.as_latex(cells)
    )


def test_the_pareto_front():
    points = [
        {"texts_per_second": s, "macro_f1": f}
        for s, f in [(1, 0.5), (10, 0.4), (5, 0.3), (100, 0.2), (1, 0.45)]
    ]
    assert charts.pareto_front(points) == [points[3], points[1], points[0]]
