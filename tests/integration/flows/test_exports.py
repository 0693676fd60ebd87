import json
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import affectbench
from affectbench.core.errors import UserError
from affectbench.core.hashing import file_digest
from affectbench.workspace.settings import Settings
from helpers import demo_rows, files_holding, ingest_rows, leaderboard, rows, write_csv

PHONE = "987654321"
ROWS = [
    row | {"split": "test" if number % 4 == 0 else "train"}
    for number, row in enumerate(demo_rows(80, "exportado"))
]
ROWS[1] = ROWS[1] | {"text": f"Que raiva, me liga no {PHONE}"}
NEW = [row["text"] for row in demo_rows()[-5:]]


@pytest.fixture(scope="module")
def corpus(flows, tmp_path_factory):
    return ingest_rows(flows, tmp_path_factory.mktemp("corpus"), ROWS, terms="Só [nós](http://x)")


@pytest.fixture(scope="module")
def original(flows, corpus, tmp_path_factory):
    flows.benchmark(corpus, ["tfidf,threshold=balanced"], limit=5)
    return flows.export(
        "tfidf,threshold=balanced,name=tried",
        str(tmp_path_factory.mktemp("exports") / "meu modelo"),
        corpus,
    )


@pytest.fixture
def export(original, tmp_path):
    return Path(shutil.copytree(original, tmp_path / "mine"))


def rewritten(export, change):
    """As another release would have written it."""
    path, before = export / "detector.json", file_digest(export / "detector.json")
    change(manifest := json.loads(path.read_text()))
    path.write_text(json.dumps(manifest))
    sums = export / "checksums.sha256"
    sums.write_text(sums.read_text().replace(before, file_digest(path)))


@pytest.mark.parametrize(
    "reference",
    [
        "tfidf",
        "blend,encoders=[{model: sentence-transformers/all-MiniLM-L6-v2}]",
        "spacy-textcat,epochs=1,calibrate=true",
        "minilm-small,epochs=1,max_length=16",
        "lexicon,lexicon=WORDS",
    ],
)
def test_an_export_labels_as_the_original_and_holds_no_text_path_or_pickle(
    flows, corpus, reference, tmp_path
):
    (words := tmp_path / "words.yaml").write_text("joy: [a, o, de]")
    reference = reference.replace("WORDS", str(words))
    file, labelled = write_csv(tmp_path / "new.csv", {"text": NEW}), tmp_path / "labelled.parquet"
    flows.predict(str(file), reference, str(labelled), corpus)
    moved = flows.export(reference, str(tmp_path / "first"), corpus).rename(tmp_path / "moved")
    words.unlink()
    assert_frame_equal(affectbench.load(moved).predict(NEW), pl.read_parquet(labelled))
    for private in (PHONE, ROWS[2]["text"], str(tmp_path), str(Settings().home), str(Path.home())):
        assert not files_holding(moved, private), private
    assert not [
        p
        for p in moved.rglob("*")
        if p.is_file() and p.read_bytes()[:2] in (b"\x80\x04", b"\x80\x05")
    ]
    encoders = json.loads((moved / "detector.json").read_text())["spec"].get("encoders", ())
    assert all(len(each["revision"]) == 40 for each in encoders)


def test_the_card_has_the_leaderboards_figures(corpus, original):
    card, row = (original / "README.md").read_text(), leaderboard(corpus)["tried"]
    assert f"| macro-F1 | {row.macro_f1:.3f} |" in card and "20 texts of its test split" in card
    assert f"| {corpus} | pt | 60 |" in card and "Só \\[nós\\]" in card
    assert "two or more different training texts" in card


def test_another_workspace_scores_it_alike_and_counts_its_leaks(
    corpus, export, workspace, tmp_path
):
    leaky = write_csv(tmp_path / "leaky.csv", pl.DataFrame(ROWS[:40]).drop("split"))
    figures = "SELECT macro_f1, leaked_texts FROM leaderboard WHERE detector = 'mine' AND corpus = "
    workspace.run("ingest", leaky, "--language", "pt")
    workspace.run("benchmark", "leaky", "-d", export)
    assert workspace.query(f"{figures} 'leaky'")[0][1] is None

    workspace.run("ingest", write_csv(tmp_path / "renamed.csv", ROWS), "--language", "pt")
    workspace.run("benchmark", "renamed", "-d", "mine", cwd=tmp_path)
    assert workspace.query(f"{figures} 'renamed'") == [(leaderboard(corpus)["tried"].macro_f1, 0)]
    workspace.run("benchmark", "leaky", "-d", export)
    assert workspace.query(f"{figures} 'leaky'")[0][1] == 30
    assert workspace.query("SELECT FROM trainings WHERE kind = 'linear'") == []


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (lambda e: (e / "model/weights.npz").write_bytes(b"PK"), "weights.npz has changed"),
        (lambda e: (e / "model/ngrams.json").unlink(), "ngrams.json is missing"),
        (lambda e: (e / "model/extra.bin").touch(), "extra.bin is no part of it"),
        (lambda e: (e / "detector.json").write_text("[]"), "detector.json cannot be read"),
        (lambda e: (e / "checksums.sha256").write_text(""), "checksums.sha256 cannot be read"),
        (lambda e: (e / "detector.json").write_text('{"format": 2}'), "newer affectbench"),
        (lambda e: rewritten(e, lambda m: m["spec"].update(novelty=1)), "newer affectbench"),
        (lambda e: rewritten(e, lambda m: m.update(implementation=99)), "newer affectbench"),
        (lambda e: rewritten(e, lambda m: m["spec"].update(kind="odd")), "needs a plug-in"),
        (lambda e: shutil.rmtree(e) or e.mkdir(), "is no export"),
        (shutil.rmtree, "There is no folder"),
    ],
)
def test_a_damaged_or_newer_folder_is_refused(export, harm, message):
    affectbench.load(export)
    harm(export)
    with pytest.raises(UserError, match=message):
        affectbench.load(export)


def test_notes_and_hidden_files_do_no_harm_and_are_never_overwritten(flows, corpus, export):
    flows.export("tfidf,threshold=fixed", str(export), corpus)
    assert {*json.loads((export / "detector.json").read_text())["thresholds"].values()} == {0.5}
    (export / "README.md").write_text("My notes")
    (export / "model/.DS_Store").touch()
    assert len(affectbench.load(export).predict(NEW)) == len(NEW)
    with pytest.raises(UserError, match="is not just an earlier export"):
        flows.export("tfidf", str(export), corpus)
    assert (export / "README.md").read_text() == "My notes"


def test_declaring_more_hides_no_known_leak(flows, export, tmp_path):
    leaky = ingest_rows(flows, tmp_path, pl.DataFrame(ROWS[:8]).drop("split"))
    flows.benchmark(leaky, [f"{export},training_corpora=[]"])
    assert leaderboard(leaky)["mine"].leaked_texts == 6

    rewritten(export, lambda m: m["training_data"][0].update(training_hash="elsewhere"))
    for declared, leaks in (("[]", None), (f"[{leaky}]", 8)):
        flows.benchmark(leaky, [f"{export},training_corpora={declared}"])
        assert leaderboard(leaky)["mine"].leaked_texts == leaks


def test_an_export_cannot_be_changed_or_trained_again(flows, corpus, export):
    for change in ("threshold=fixed", f"trained_on={corpus}"):
        with pytest.raises(UserError, match="cannot be changed"):
            affectbench.load(f"{export},{change}")
    with pytest.raises(UserError, match="learns no more"):
        flows.explain("Que raiva", str(export), corpus)
    with pytest.raises(UserError, match="made for texts in 'pt'"):
        affectbench.load(export, language="en")


@pytest.mark.parametrize(
    "reference", ["tfidf,rare_ngrams=true", "blend,kernel=gaussian", "llm,shots=2"]
)
def test_a_model_that_holds_its_texts_is_not_exported(flows, corpus, reference, tmp_path):
    with pytest.raises(UserError, match="Leave out"):
        flows.export(reference, str(tmp_path / "out"), corpus)
    assert not (tmp_path / "out").exists()


def test_an_llms_export_names_no_server_and_no_key(flows, corpus, scripted, tmp_path, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-secret")
    folder = flows.export(f"{scripted.detector},api_key_env=MY_KEY", str(tmp_path / "llm"), corpus)
    assert not scripted.requests
    assert not any(files_holding(folder, each) for each in ("MY_KEY", "sk-secret", scripted.url))
    rewritten(folder, lambda m: m["spec"].update(url=scripted.url, api_key_env="MY_KEY"))
    found = affectbench.load(f"{folder},url={scripted.url}").predict(NEW)
    assert {*found["predicted_labels"]} == {"joy"} and "sk-secret" not in str(scripted.headers)


def test_several_corpora_teach_one_model_and_each_counts_for_leaks(flows, tmp_path):
    ours = ingest_rows(flows, tmp_path, mine := demo_rows(60, "nosso"))
    love = [{"text": row["text"], "label": "love"} for row in [*mine[:4], *demo_rows()[100:120]]]
    theirs = ingest_rows(
        flows, tmp_path, [*love, {"text": "I hate it", "label": "anger"}], language="en"
    )
    both = f"tfidf,trained_on=[{theirs},{ours}]"
    flows.benchmark(ours, [both])
    assert leaderboard(ours)[both].leaked_texts == 4
    sql = "SELECT also_trained_on, texts FROM trainings WHERE trained_on = :c AND kind = 'linear'"
    assert rows(sql, c=ours) == [([theirs], 48 + 25)] * 5

    folder = flows.export("tfidf", str(tmp_path / "both"), f"{ours},{theirs}")
    assert len(rows(sql, c=ours)) == 6 and "cross-validated" in (folder / "README.md").read_text()
    assert "score_love" in affectbench.load(folder).predict(NEW).columns


def test_only_the_labelled_texts_are_predicted_for_the_card(flows, tmp_path):
    unlabelled = [{"id": f"new-{n}", "text": text, "split": "test"} for n, text in enumerate(NEW)]
    corpus = ingest_rows(
        flows, tmp_path, [*ROWS, *(dict.fromkeys(ROWS[0]) | row for row in unlabelled)]
    )
    flows.export("lexicon", str(tmp_path / "export"), corpus)
    sql = """
    SELECT n, sampled, (SELECT count(DISTINCT item_id) FROM predictions WHERE corpus = :c)
    FROM leaderboard WHERE corpus = :c AND detector = 'lexicon'
    """
    assert rows(sql, c=corpus) == [(20, False, 20)]
