import json

import numpy as np
import pytest

import affectbench
from affectbench.core.errors import UserError
from affectbench.db.renaming import rename_corpus, rename_detector
from affectbench.deletion.procedure import delete
from affectbench.deletion.request import DeletionRequest
from affectbench.workspace.settings import Settings
from helpers import (
    distinct_texts,
    files_holding,
    ingest_rows,
    leaderboard,
    rows,
    texts_computed,
    unique,
    value,
    write_csv,
)
from scripted_server import text_in

WORDS = {"joy": "radiante", "anger": "furioso"}


def posts(count, seed, labelled=0):
    """A word tells each text's emotion."""
    emotions = np.random.default_rng(seed).choice(list(WORDS), count)
    return [
        {"id": n, "text": f"{text} {WORDS[e]}", "label": e if n < labelled else ""}
        for n, (text, e) in enumerate(zip(distinct_texts(count, seed, 4), emotions, strict=True))
    ]


def reading(body):
    return "joy" if WORDS["joy"] in text_in(body) else "anger"


def test_an_llm_teaches_within_its_budget_and_is_then_not_needed(flows, scripted, tmp_path):
    unlabelled = [{"id": row["id"], "text": row["text"]} for row in posts(300, 7101)]
    corpus, name, scripted.script = ingest_rows(flows, tmp_path, unlabelled), unique(), reading
    asked = (f"{scripted.detector},offered=[joy,anger],output=text", corpus, name)
    flows.distill(*asked, share=0.5, budget={"dry_run": True})
    assert not scripted.requests
    with pytest.raises(UserError, match="budget is spent"):
        flows.distill(*asked, share=0.5, budget={"tokens": 6000})
    assert 0 < len(scripted.requests) * 110 <= 6000
    with pytest.raises(UserError, match="no detector"):
        flows.benchmark(corpus, [name])
    assert flows.distill(*asked, share=0.5) is None and len(scripted.requests) == 150
    known = rows("SELECT teacher, drawn_texts FROM students WHERE student = :name", name=name)
    assert known == [("scripted,offered=[joy,anger],output=text", 150)]

    folder = flows.export(name, str(tmp_path / "student"))
    found = affectbench.load(folder).predict(["estou furioso", "ela está radiante"])
    assert found["predicted_labels"].to_list() == ["anger", "joy"]
    assert not files_holding(folder, scripted.url)

    flows.ingest(str(write_csv(tmp_path / "more.csv", posts(300, 7101, 100))), corpus, "pt")
    flows.measure(corpus, name, random_labels=True)
    result = leaderboard(corpus)[name]
    assert result.macro_f1 > 0.95 and result.leaked_texts is None and len(scripted.requests) == 150
    truth = np.mean([WORDS["joy"] in row["text"] for row in unlabelled])
    flows.benchmark(corpus, [str(folder)], limit=20)
    flows.benchmark("demo", [str(folder)], limit=20)
    leaks = [leaderboard(each)["student"].leaked_texts for each in (corpus, "demo")]
    assert leaks == [20, None]
    share = "SELECT share FROM emotion_shares WHERE corpus = :corpus AND emotion = 'joy'"
    assert value(share, corpus=corpus) == pytest.approx(truth, abs=0.03)
    delete(DeletionRequest(kind="detector", name=name), lambda _: None)
    assert not rows(
        "SELECT 1 FROM store.answers WHERE model = :m AND prompt <> ''", m=scripted.model
    )


def test_only_distill_pays_an_llm_that_takes_examples(flows, scripted, tmp_path):
    records = [r | {"split": "test" if r["id"] < 10 else "train"} for r in posts(130, 7401, 30)]
    corpus, name, scripted.script = ingest_rows(flows, tmp_path, records), unique(), reading
    flows.distill(f"{scripted.detector},output=text,shots=2", corpus, name)
    flows.explain("estou furioso", name)
    ingest_rows(flows, tmp_path, [*records[:15], *records[20:]], corpus)
    with pytest.raises(UserError, match="Run its `distill` again"):
        flows.explain("estou furioso", name)
    assert len(scripted.requests) == 100


def test_no_label_reaches_its_own_score_through_the_teacher(flows, tmp_path):
    """Labels are random, and each labelled text shares a word with four unlabelled ones."""
    keys, fillers = distinct_texts(100, 7201, words=1), iter(distinct_texts(500, 7202, words=3))
    labels = np.random.default_rng(0).choice(list(WORDS), 100)
    records = [
        {"text": f"{key} {key}x {next(fillers)}", "label": "" if copy else label}
        for key, label in zip(keys, labels, strict=True)
        for copy in range(5)
    ]
    corpus, name = ingest_rows(flows, tmp_path, records), unique()
    flows.distill("tfidf,calibrate=false", corpus, name)
    result = leaderboard(corpus)[name]
    assert (result.n, result.leaked_texts) == (100, 0) and result.macro_f1 < 0.65
    taught = """
        SELECT sum((details ->> 'taught_texts')::int), sum((details ->> 'labelled_texts')::int)
        FROM trainings WHERE trained_on = :corpus AND kind = 'student' AND part <> 'model'
    """
    assert rows(taught, corpus=corpus) == [(4 * 400, 4 * 100)]
    before = texts_computed()
    flows.distill("tfidf,calibrate=false", corpus, name)
    assert texts_computed() == before
    (tmp_path / "moods.yaml").write_text("groups: {good: [joy], bad: [anger]}")
    flows.benchmark(corpus, [name], grouping=str(tmp_path / "moods.yaml"))
    grouped = leaderboard(f"{corpus}/moods")[name]
    assert grouped.leaked_texts == 0 and grouped.macro_f1 < 0.65


def test_a_student_inherits_leaks_and_goes_with_its_texts(flows, tmp_path):
    gold = [r | {"split": "test" if r["id"] < 40 else "train"} for r in posts(120, 7301, 120)]
    pool = [{"id": str(row["id"]), "text": row["text"]} for row in posts(200, 7302)]
    pool += [{"id": f"rt{r['id']}", "text": f"RT @a: {r['text']}"} for r in gold[:10]]
    labelled, corpus = ingest_rows(flows, tmp_path, gold), ingest_rows(flows, tmp_path, pool)
    seen = ingest_rows(flows, tmp_path, [{"text": row["text"]} for row in gold[30:37]])
    study, name = tmp_path / "study.yaml", unique()
    teacher = f"tfidf,training_corpora=[{seen}]"
    first = {"teacher": teacher, "corpus": corpus, "name": name, "trained_on": labelled}
    then = {"step": "benchmark", "corpus": labelled, "detectors": [name]}
    study.write_text(json.dumps({"steps": [first | {"step": "distill"}, then]}))
    flows.study(str(study))
    result = leaderboard(labelled)[name]
    assert result.macro_f1 > 0.9 and result.leaked_texts == 7
    models = "FROM trainings WHERE trained_on = :corpus AND kind = 'student'"
    taught = f"SELECT (details ->> 'taught_texts')::int {models} ORDER BY 1"
    assert rows(taught, corpus=labelled) == [(200,), (210,)]  # To be scored, and to be used.

    rename_corpus(corpus, corpus := unique())
    rename_detector(name, name := unique())
    folder = (
        Settings().home / "models" / value(f"SELECT min(identity) {models}", corpus=labelled)[:20]
    )
    delete(DeletionRequest(kind="texts", name=corpus, ids=("3",)), lambda _: None)
    assert not folder.exists() and name not in leaderboard(labelled)
    flows.benchmark(labelled, [name])
    assert rows(taught, corpus=labelled) == [(199,)]
    delete(DeletionRequest(kind="detector", name=name), lambda _: None)
    assert not rows(f"SELECT 1 {models}", corpus=labelled)
    assert not rows("SELECT 1 FROM students WHERE student = :name", name=name)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("lexicon", "demo", "unmade"), "0 different texts without labels"),
        (("lexicon", "demo-posts", "tfidf"), "already is a detector"),
        (("lexicon", "demo-posts", "a,b"), "A student's name"),
        (("lexicon", "demo-posts", "unmade", "blend"), "no kind of student"),
    ],
)
def test_what_cannot_be_distilled_is_refused(flows, arguments, message):
    with pytest.raises(UserError, match=message):
        flows.distill(*arguments)
