import nbformat
import pandas as pd
import polars as pl
import pytest
from nbclient import NotebookClient

import affectbench
from helpers import REPOSITORY, demo_rows, ingest_rows, rows, unique, value


def test_a_notebook_needs_no_connection_first(workspace, scripted, tmp_path):
    cells = [
        "import affectbench, pandas",
        f"frame = pandas.read_csv({str(REPOSITORY / 'catalog/data/demo-ptbr.csv')!r}).head(60)",
        "affectbench.ingest(frame, name='mine', language='pt')['texts'][0]",
        f"board = affectbench.benchmark('mine', ['tfidf', {scripted.detector!r}])",
        "sorted(board['detector'])",
        "affectbench.sql('SELECT count(*) FROM corpus_texts').item()",
        "len(affectbench.load(affectbench.export('tfidf', 'mine', 'mine')).predict(frame['text']))",
    ]
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, cells)))
    NotebookClient(notebook, timeout=600).execute(env=workspace.environment, cwd=tmp_path)
    outputs = [output for cell in notebook.cells for output in cell.outputs]
    results = [each.data["text/plain"] for each in outputs if each.output_type == "execute_result"]
    names = str(["always-absent", "always-present", "prior", "scripted", "tfidf"])
    assert results == ["60", names, "60", "60"]
    assert "Training tfidf" in str(outputs) and "Finished in state" not in str(outputs)


def test_a_frame_is_the_corpus_that_its_file_is(flows, tmp_path):
    records = [
        {"id": 10**18 + n, "text": row["text"], "labels": row["labels"], "city": "Natal"}
        for n, row in enumerate(demo_rows(12))
    ]
    records[3]["text"] = None
    as_lists = [each | {"labels": each["labels"].split("|")} for each in records]
    names = [ingest_rows(flows, tmp_path, records), unique(), unique(), unique()]
    affectbench.ingest(pd.DataFrame(records).set_index("id"), names[1], "pt")
    affectbench.ingest(pl.DataFrame(as_lists), names[2], "pt")
    affectbench.ingest(pd.DataFrame(as_lists), names[3], "pt")
    stored = rows(
        "SELECT content_hash, source FROM store.corpus_versions WHERE corpus = ANY (:n) ORDER BY id",
        n=names,
    )
    assert len(stored) == 4 and len({row.content_hash for row in stored}) == 1
    assert ["files" in row.source for row in stored] == [True, False, False, False]


def test_a_frames_values_are_stored_as_they_are(flows):
    late = pd.Timestamp("2024-01-01 22:30", tz="America/Sao_Paulo")
    texts = ['Ela disse "sim",\re foi', "NA", "cortado \ud83d"]
    frame = pd.DataFrame(
        {"text": pd.Series(texts, dtype=object), "at": late, "tiny": 1.23456789e-12}
    )
    affectbench.ingest(
        frame.assign(joy=[True, False, None]), name := unique(), "pt", label_columns="joy"
    )
    stored = rows(
        "SELECT text, attributes FROM corpus_texts WHERE corpus = :c ORDER BY item_id", c=name
    )
    assert [row.text for row in stored] == ['Ela disse "sim",\ne foi', "NA", "cortado ?"]
    assert stored[0].attributes == {"at": "2024-01-01 22:30:00-03:00", "tiny": "1.23456789e-12"}
    with pytest.raises(affectbench.UserError, match="Did you mean 'limit'"):
        affectbench.benchmark(name, "lexicon", limt=3)


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (pl.DataFrame({"post": ["a"]}), {"name": "x"}, r"(?s)^The frame.* text_column\b"),
        (pl.DataFrame({"text": ["a"]}), {}, "Name the corpus"),
        (pl.DataFrame({"text": ["a"]}), {"name": "x", "txet_column": "a"}, "Did you mean"),
        (pd.DataFrame([["a", "b"]], columns=["text"] * 2), {"name": "x"}, "must be unique"),
        (["a"], {"name": "x"}, "not a list"),
    ],
)
def test_a_bad_frame_is_told_in_pythons_words(flows, frame, options, message):
    with pytest.raises(affectbench.UserError, match=message):
        affectbench.ingest(frame, language="pt", **options)


def test_measuring_goes_from_frames_to_shares(flows, tmp_path):
    records = demo_rows(120, tag := unique())
    posts = pl.DataFrame(
        {"text": [row["text"] for row in records], "city": ["Natal", "Recife"] * 60}
    )
    affectbench.ingest(posts, tag, "pt")
    sheet = affectbench.sample(
        tag,
        120,
        tmp_path / "s.csv",
        emotions=["joy", "anger"],
        annotators=["ana", "bia"],
        overlap=0,
    )
    assert sheet.columns == ["id", "text", "joy", "anger", "annotator"] and len(sheet) == 120
    labels = {row["text"]: row["labels"].split("|") for row in records}
    filled = sheet.with_columns(
        pl.Series(emotion, [emotion in labels[text] for text in sheet["text"]])
        for emotion in ("joy", "anger")
    )
    affectbench.add_labels(filled.filter(annotator="ana"), corpus=tag, label_origin="model")
    affectbench.add_labels(
        filled.filter(annotator="bia").pipe(lambda f: pd.DataFrame(f.to_dicts())),
        tag,
        label_origin="model",
    )

    by_city = affectbench.measure(tag, detector="lexicon", by="city")
    shares = affectbench.measure(tag, detector="lexicon")
    assert by_city["value"].drop_nulls().unique().sort().to_list() == ["Natal", "Recife"]
    assert shares["emotion"].to_list() == ["anger", "joy"]
    assert shares["share"].to_list() == pytest.approx(
        [filled["anger"].mean(), filled["joy"].mean()]
    )
    assert affectbench.measure(tag, detector="lexicon", dry_run=True).is_empty()
    with pytest.raises(affectbench.UserError, match=r"^by is for a random sample"):
        affectbench.sample(tag, 5, tmp_path / "t.csv", purpose="review", by="city")
    assert "random_labels: " in affectbench.measure.__doc__


@pytest.fixture
def filled(flows, tmp_path):
    """A new corpus, and its sheet as a frame with 0 in every cell."""
    tag = unique()
    texts = [row["text"] for row in demo_rows(30, tag)]
    affectbench.ingest(pl.DataFrame({"text": texts}), tag, "pt")
    sheet = affectbench.sample(tag, 30, tmp_path / "s.csv", emotions=["joy", "anger", "fear"])
    return tag, sheet.fill_null(0)


def with_joy(frame, *rows):
    return frame.with_columns(joy=pl.int_range(pl.len()).is_in(rows).cast(pl.Int8))


def answers_in_force(corpus):
    return affectbench.sql(
        """SELECT annotator, is_review, count(*), count(*) FILTER (WHERE present) AS positive
        FROM added_labels WHERE corpus = %s AND is_current GROUP BY 1, 2 ORDER BY 1, 2""",
        [corpus],
    ).rows()


def test_reassigning_a_frame_withdraws_its_earlier_versions_and_nobody_elses(filled):
    corpus, frame = filled
    corrected = with_joy(frame, 0)
    affectbench.add_labels(with_joy(frame, 5), corpus, annotator="ana")
    for version in (frame, corrected):
        affectbench.add_labels(version, corpus, annotator="wrong")
    affectbench.add_labels(corrected.reverse(), corpus, annotator="bia", reassign=True)
    assert answers_in_force(corpus) == [("ana", False, 90, 1), ("bia", False, 90, 1)]
    for name, again in (("bia", corrected), ("dora", with_joy(frame, 5, 6))):
        with pytest.raises(affectbench.UserError, match="nothing to reassign"):
            affectbench.add_labels(again, corpus, annotator=name, reassign=True)

    for version in (with_joy(frame, 7, 8), with_joy(frame, 7, 8, 9)):
        affectbench.add_labels(version, corpus, annotator="caio", review=True)
    affectbench.add_labels(version, corpus, annotator="caio", review=False, reassign=True)
    assert answers_in_force(corpus)[2:] == [("caio", False, 90, 3)]
    sheets = affectbench.sql("SELECT sheet FROM added_labels WHERE corpus = %s", [corpus])
    assert sheets["sheet"].str.starts_with("frame://").all()


@pytest.mark.parametrize(
    "parts", [[slice(30)], [slice(10), slice(10, 30)]], ids=["whole", "pasted"]
)
def test_an_edited_frame_undoes_no_correction_in_silence(filled, parts):
    corpus, frame = filled
    for part in parts:
        affectbench.add_labels(frame[part], corpus, annotator="ana")
    affectbench.add_labels(with_joy(frame, 0).head(1), corpus, annotator="ana")
    edited = with_joy(frame, 9)
    with pytest.raises(affectbench.UserError, match=r"^The frame has 1 .* corrections in frame://"):
        affectbench.add_labels(edited, corpus, annotator="ana")
    affectbench.add_labels(edited, corpus, annotator="ana", undo_corrections=False)
    assert answers_in_force(corpus) == [("ana", False, 90, 2)]


def test_sql_gives_plain_values_and_cannot_write(flows):
    found = affectbench.sql(
        """SELECT 1.5::numeric AS n, '{"a": 1}'::jsonb AS j, ARRAY['x'] AS a, NULL AS z, %s AS p""",
        ["it's"],
    )
    assert found.rows() == [(1.5, '{"a": 1}', ["x"], None, "it's")]
    assert affectbench.sql("SELECT sum(1234567890123456789)").item() == 1234567890123456789
    assert affectbench.sql("SELECT 1 AS one WHERE 'a' LIKE '%b'").columns == ["one"]
    with pytest.raises(affectbench.UserError):
        affectbench.sql("CREATE TABLE scribble ()")
    assert value("SELECT to_regclass('scribble')") is None
