"""`measure --control`, `--weight`, crossed groups and words, on posts whose mix of sources changes."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from affectbench.core.errors import UserError
from affectbench.deletion.procedure import delete
from affectbench.deletion.request import DeletionRequest
from affectbench.report.share_summary import summarise_measurements
from helpers import distinct_texts, ingest_rows, read_rows, rows, unique, value, write_csv

ODD_SOURCE = "blog <b>&_%"


def posts(count):
    """Anger falls 4 points a month in both sources, while the angrier one takes over."""
    random, records = np.random.default_rng(0), []
    for number, text in enumerate(distinct_texts(count)):
        month = number % 8
        is_blog = random.random() < 0.05 + 0.9 * month / 7
        anger = random.random() < 0.32 + 0.65 * is_blog - 0.04 * month
        records.append(
            {
                "id": f"p{number}",
                "text": f"{text} {'que ódio' if anger and random.random() < 0.7 else 'hoje'}",
                "date": f"2024-{month + 1:02}-10",
                "source": ODD_SOURCE if is_blog else "news",
                "side": "left" if is_blog else "right",
                "likes": int(random.pareto(1.8) * (3 if anger else 1)),
                "boost": 2 * is_blog,
                "followers": number % 50 or "1.1K",
                "anger": int(anger),
            }
        )
    return records


def measure(flows, corpus, **options):
    result = flows.measure(corpus, "lexicon", **options)
    return [note for section in summarise_measurements(result) for note in section.notes]


def view(name, corpus, condition="true"):
    return rows(f"SELECT * FROM {name} WHERE corpus = :c AND {condition}", c=corpus)


@pytest.fixture(scope="module")
def labelled(flows, tmp_path_factory):
    return ingest_rows(flows, tmp_path_factory.mktemp("labelled"), posts(3000))


def test_a_control_that_reverses_a_trend_leads_and_is_refreshed(flows, labelled, tmp_path):
    by = ["date:month", "source*date:month", "side", "likes"]
    notes = measure(flows, labelled, by=by, control=["Source", "likes:log"])
    (trend,) = view("share_trends", labelled, "attribute = 'date'")
    assert trend.unadjusted_low > 0 and trend.low < -0.04 < trend.high < 0
    assert trend.controls == ["source", "likes:log"]
    lead = "Adjusting for source and likes:log reverses the sign of the trend in anger"
    assert notes[1].startswith(lead)
    page = flows.report(str(tmp_path / "r"), [labelled]).read_text()
    assert page.index(lead) < page.index("The shares, with 95%") and "Egami, N." in page
    tables = [path.read_text() for path in (tmp_path / "r").glob("*/*date-regression*.tex")]
    assert any(r"blog \textless{}b\textgreater{}\&\_\%" in table for table in tables)

    within = {row.within: row for row in view("share_trends", labelled, "within IS NOT NULL")}
    assert set(within) == {"news", ODD_SOURCE} and within["news"].controls == ["likes:log"]
    assert all(row.slope < 0 for row in within.values())
    pairs = view("share_differences", labelled, "within = 'news'")
    assert len(pairs) == 28 and all(pair.value_b.startswith("news × 2024") for pair in pairs)

    (sides,) = view("share_differences", labelled, "attribute = 'side'")
    assert (sides.difference, sides.p_value, sides.untested_because) == (None, None, "collinear")
    assert any("The controls determine the group" in note for note in notes)
    ranges = sorted(view("emotion_shares", labelled, "attribute = 'likes'"), key=lambda r: r.place)
    assert 2 < len(ranges) <= 5 and ranges[0].value == "<= 0" and ranges[-1].value[0] == ">"

    before = view("share_coefficients", labelled)
    measure(flows, labelled)
    assert {row[:10] for row in view("share_coefficients", labelled)} == {
        row[:10] for row in before
    }
    notes = measure(flows, labelled, by=["date:month"])
    assert any("replaces results" in note and "likes:log" in note for note in notes)
    assert not view("share_coefficients", labelled, "attribute = 'date'")
    for language in ("pt", "en"):
        page = flows.report(str(tmp_path / "r.html"), [labelled], False, language).read_text()
        assert "ódio" not in page and "Monroe" not in page


def test_a_group_without_any_weight_has_no_share_and_narrows_no_interval(flows, labelled):
    notes = measure(flows, labelled, weight="boost", by=["side"], control=["date:quarter"])
    shares = {row.value: row for row in view("emotion_shares", labelled, "weight = 'boost'")}
    assert shares["right"].share is None and shares[None].low == pytest.approx(shares["left"].low)
    assert "There is no share where boost is 0 for all texts: right." in notes
    assert not any("To draw" in note for note in notes)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"control": ["source"], "refresh": False}, "needs groups of another attribute"),
        ({"control": ["source:log"], "by": ["side"]}, "has no logarithm"),
        ({"control": ["sorce"], "by": ["side"]}, "no attribute 'sorce'"),
        ({"weight": "source"}, "cannot be a weight.*is not a number"),
        ({"weight": "likes:log"}, "only for a control"),
        ({"by": ["followers"]}, "'1.1K' is not a number.*followers:category"),
        ({"by": ["side"], "control": ["followers"]}, "'1.1K' is not a number"),
        ({"by": ["side*source*date"]}, "two different attributes"),
    ],
)
def test_a_mistake_is_named(flows, labelled, options, message):
    with pytest.raises(UserError, match=message):
        measure(flows, labelled, **options)


def test_a_weighted_study_from_the_draw_to_the_deletion(flows, tmp_path):
    records, name = posts(2500), unique()
    anger = {record["id"]: record.pop("anger") for record in records}
    likes = {record["id"]: record["likes"] for record in records}
    ingest_rows(flows, tmp_path, records, name)
    options = {"emotions": ["anger"], "weight": "Likes", "annotators": ["ana", "bia"], "seed": 0}
    flows.sample(name, 300, str(tmp_path / "sheet.csv"), **options)
    for who in options["annotators"]:
        (path,) = tmp_path.glob(f"sheet*{who}.csv")
        sheet = [row | {"anger": anger[row["id"]]} for row in read_rows(path)]
        assert set(sorted(likes, key=likes.get)[-1:]) <= {row["id"] for row in sheet}
        flows.add_labels(str(write_csv(tmp_path / f"filled-{who}.csv", sheet)), name, who)

    measure(flows, name, texts=False)
    assert not view("typical_texts", name)
    measure(flows, name, weight="likes", by=["source"], control=["date:quarter"])
    shares = {row.weight: row for row in view("emotion_shares", name, "attribute IS NULL")}
    weighted = sum(likes[key] * anger[key] for key in likes) / sum(likes.values())
    assert shares["likes"].low < weighted < shares["likes"].high < shares["likes"].low + 0.15
    assert shares[None].low < np.mean(list(anger.values())) < shares[None].high

    table = pd.DataFrame([row._asdict() | row.attributes for row in view("analysis_table", name)])
    table["likes"] = table["likes"].astype(float)
    table["quarter"] = pd.to_datetime(table["date"]).dt.quarter
    assert len(table) == 2500 and table["label"].count() == 300
    assert table["pseudo_outcome"].mean() == pytest.approx(shares[None].share)
    fit = smf.wls("pseudo_outcome ~ source + C(quarter)", table, weights=table["likes"]).fit()
    (pair,) = view("share_differences", name)
    # The annotators agree on every text, so only chance gives them an effect.
    assert pair.difference == pytest.approx(-fit.params["source[T.news]"], abs=0.01)

    terms = view("distinctive_terms", name, "attribute IS NULL AND rank = 1")
    typical = view("typical_texts", name, "attribute IS NULL")
    assert [row.term for row in terms] == ["que ódio"] and len(typical) == 3
    page = flows.report(str(tmp_path / "r.html"), [name]).read_text()
    assert "Shares by source, weighted by likes" in page and typical[0].text in page
    assert "Monroe, B. L." in page

    ingest_rows(flows, tmp_path, [*records, records[0] | {"id": "new", "text": "novo"}], name)
    notes = measure(flows, name)
    assert any("weighted by likes are outdated" in note for note in notes)
    assert len(view("analysis_table", name, "is_current AND item_id <> 'new'")) == 2500
    assert len(view("analysis_table", name)) == 2500
    ids = [
        row.measurement_id for row in rows("SELECT * FROM store.measured WHERE corpus = :c", c=name)
    ]
    delete(DeletionRequest(kind="texts", name=name, ids=[typical[0].item_id]), print)
    for stored in ("typical_texts", "distinctive_terms", "analysis_blocks", "share_coefficients"):
        assert not value(
            f"SELECT count(*) FROM store.{stored} WHERE measurement_id = ANY (:ids)", ids=ids
        )
