"""Great Expectations on the rows themselves: a spec's own rules, row counts, and the Data Docs."""

import pytest

from affectbench.core.errors import UserError
from affectbench.corpora.queries.versions import current_version
from affectbench.db.connection import query
from affectbench.deletion.procedure import delete
from affectbench.deletion.request import DeletionRequest
from affectbench.runs.prefect_records import recorded_runs
from affectbench.runs.stopping import flush_to_prefect
from affectbench.workspace import files, store
from helpers import demo_rows, distinct_texts, in_the_warehouse, ingest_rows, rows, unique, value

ODD = 'Ca"nal %s :x <i>'


def rule(kind, column, **arguments):
    return {"type": f"expect_column_{kind}", "column": column, **arguments}


def records(count, start=0, **attributes):
    return [
        {"id": start + n, "text": text} | attributes for n, text in enumerate(distinct_texts(count))
    ]


def data_docs():
    run_id = value("SELECT run_id FROM validations ORDER BY checked_at DESC LIMIT 1")
    return store.read(files.data_docs_page(run_id)).decode()


def test_a_failure_keeps_the_last_version_and_shows_rows_until_they_are_deleted(
    flows, tmp_path, notices
):
    expect = {"rules": [rule("values_to_be_in_set", ODD, value_set=["app", "<u>"])]}
    good, bad = records(9, **{ODD: "app"}), records(1, 9, **{ODD: f"<script>{unique()}</script>"})
    name = ingest_rows(flows, tmp_path, good, expect=expect)
    for _ in range(2):
        with pytest.raises(UserError, match=r"\(1 fail\).\nVersion 1 stays"):
            ingest_rows(flows, tmp_path, good + bad, name, expect=expect)
    word = bad[0][ODD][8:-9]
    assert current_version(name).texts == 9 and any(word in line for line in notices)
    page = data_docs()
    assert (
        word in page and bad[0]["text"] in page and "must belong to this set: app &lt;u&gt;" in page
    )
    assert not [markup for markup in ("<script", "<u>", "<i>", "https:") if markup in page]
    assert in_the_warehouse(word) == ["item_rows"]

    flush_to_prefect()
    assert word in str(recorded_runs())
    delete(DeletionRequest(kind="texts", name=name, ids=("9",)), print)
    assert not store.names_in(files.DATA_DOCS_FOLDER) and word not in str(recorded_runs())
    assert not in_the_warehouse(word)

    # The deletion has cost the corpus none of its rules.
    ingest_rows(flows, tmp_path, good + bad, name, expect=expect)
    assert current_version(name).source["expect"]["rules"]


def test_a_rule_on_new_rows_is_not_diluted_and_a_new_rule_is_checked_at_once(flows, tmp_path):
    def ingest(table, **scope):
        expect = {"rules": [rule("values_to_not_be_null", "channel", mostly=0.8, **scope)]}
        return ingest_rows(flows, tmp_path, table, name, expect=expect)

    name, old, new = unique(), records(40, channel="app"), records(3, 40, channel=None)
    ingest(old, rows="new")
    with pytest.raises(UserError, match="new texts meet"):
        ingest(old + new, rows="new")
    ingest(old + new)
    for _ in range(2):
        with pytest.raises(UserError, match="3 fail"):
            ingest(old + new, rows="new")
    assert (current_version(name).version, current_version(name).status) == (2, "valid")


def test_row_counts_are_held_to_the_last_version_and_the_last_batch(flows, tmp_path):
    expect = {"size_ratio": {"min": 0.9, "max": 2}, "batch_ratio": {"min": 0.5, "max": 2}}
    name, table = unique(), records(70)
    for count, fault in (
        (20, None),
        (17, "size"),
        (41, "size"),
        (30, None),
        (34, "batch"),
        (51, "batch"),
        (35, None),
    ):
        if fault:
            with pytest.raises(UserError, match=rf"as {fault}_ratio asks .* \(found {count}\)"):
                ingest_rows(flows, tmp_path, table[:count], name, expect=expect)
        else:
            ingest_rows(flows, tmp_path, table[:count], name, expect=expect)


@pytest.mark.parametrize(
    ("expect", "message"),
    [
        (
            {"numbers": ["stars"], "rules": [rule("values_to_be_between", "stars", max_value=9)]},
            r"max_value=9\) \(1 fail",
        ),
        (
            {"numbers": ["stars"], "rules": [rule("mean_to_be_between", "stars", min_value=7)]},
            "found 6.0",
        ),
        (
            {
                "dates": ["at"],
                "rules": [rule("values_to_be_between", "at", min_value="2024-03-02")],
            },
            r"2024-03-02'\) \(1 fail",
        ),
        ({"numbers": ["note"]}, r"note is a number \(1 fail"),
        ({"rules": [rule("values_to_be_between", "stars", max_value=9)]}, "expect.numbers"),
        ({"rules": [rule("most_common_value_to_be_in_set", "note", value_set=["3"])]}, "not met"),
        ({"rules": [rule("values_to_not_be_null", "star")]}, "'star', which is missing"),
        ({"rules": [rule("values_to_be_uniqe", "id")]}, "expect_column_values_to_be_unique"),
        ({"rules": [rule("values_to_be_unique", "id", most=1)]}, "faulty: most"),
        ({"rules": [rule("sum_to_be_between", "joy", min_value=2)]}, "found 1"),
        (
            {
                "rules": [
                    {
                        "type": "expect_column_pair_values_to_be_equal",
                        "column_A": "stars",
                        "column_B": "note",
                    }
                ]
            },
            "2 fail",
        ),
    ],
)
def test_a_rule_fails_or_is_refused_with_its_cause(flows, tmp_path, expect, message):
    table = records(1, stars=2, note="3", label="joy") + records(
        1, 1, stars=10, note="x", label="fear"
    )
    table[0]["at"], table[1]["at"] = "2024-03-01", "2024-03-02 10:00:00-03:00"
    with pytest.raises(UserError, match=message):
        ingest_rows(flows, tmp_path, table, name := unique(), expect=expect)
    assert not current_version(name)


def test_a_stored_score_outside_its_range_is_rejected(flows, tmp_path):
    corpus = ingest_rows(flows, tmp_path, demo_rows(80, unique()))
    flows.benchmark(corpus, ["tfidf"])
    ours = "SELECT detector_id FROM store.evaluations JOIN store.corpora USING (version_id) WHERE name = :c AND detector = 'tfidf'"
    query(
        f"UPDATE store.predictions SET scores[2] = 1.5 WHERE ctid = (SELECT ctid FROM store.predictions WHERE detector_id IN ({ours}) LIMIT 1)",
        c=corpus,
    )
    query(
        f"UPDATE store.evaluations SET status = 'pending' WHERE detector_id IN ({ours})", c=corpus
    )
    with pytest.raises(UserError, match=r"no score is above 1 \(1 fail"):
        flows.benchmark(corpus, ["tfidf"])
    assert "1.5" in data_docs() and not rows(
        "SELECT FROM leaderboard WHERE (corpus, detector) = (:c, 'tfidf')", c=corpus
    )
