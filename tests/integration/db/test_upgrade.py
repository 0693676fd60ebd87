"""What each released format stored opens whole. The release itself, from git, makes the data."""

import shutil
import subprocess
import tarfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl
import psycopg
import pytest
from polars.testing import assert_frame_equal

from affectbench.workspace.store import unpack
from helpers import REPOSITORY, Workspace, demo_rows, installed_apart, read_rows, write_csv
from scripted_server import ScriptedServer, reply

FIRST, SECOND, THIRD = "d8dee3c", "6890192", "fbb4c83"
RELEASES = {FIRST: "0001", SECOND: "0007", THIRD: "0011"}
"""Each released format's commit, and its schema."""
BLEND = "blend,encoders=[{model: sentence-transformers/all-MiniLM-L6-v2}]"
TFIDF_THEN = "tfidf,calibrate=false,rare_ngrams=true,name=tfidf"
CHATTY_ANSWER = "anger\n\nI hope this helps!"
CHATTY_PARTS = [{"type": "thinking", "thinking": "joy?"}, {"type": "text", "text": CHATTY_ANSWER}]
ANSWER = f"replace(answer, $${CHATTY_PARTS}$$, $${CHATTY_ANSWER}$$)"
"""The first release stored a reply in parts as Python prints it. An upgrade keeps its text."""
UNCHANGED = {
    "corpus_texts": "corpus, item_id, split, text, attributes::text",
    "corpus_texts_history": "corpus, version, item_id, text",
    "gold_labels_history": "*",
    "predictions WHERE detector <> 'chatty'": "corpus, item_id, detector, emotion, score, predicted, status",
    "predictions_history WHERE detector <> 'chatty'": "*",
    "llm_answers": f"corpus, item_id, detector, model, prompt, {ANSWER}, prompt_tokens, dollars, run_id",
    "trainings": "identity, part, texts, details::text",
    "emotion_metrics_history WHERE detector <> 'chatty'": "evaluation_id, emotion, round(tp::numeric, 3), round(fp::numeric, 3)",
    "leaderboard_history": "evaluation_id, published_at, tokens_per_text, dollars_per_1000_texts",
    "run_changes": "evaluation_id, paired",
    "translation_comparisons": "corpus_a, metric",
    "mine WHERE detector <> 'chatty'": "*",
    "frozen": "*",
}
SINCE_THE_SECOND = {
    "emotion_shares": "corpus, emotion, labelled, share, low, high",
    "sampled_texts WHERE sheet NOT LIKE '%twice.csv'": "item_id, text, purpose, chance, came_back, sheet",
    "votes WHERE annotator <> 'unnamed'": "*",
    "students": "student, teacher, drawn_texts",
    "leaderboard WHERE corpus <> 'authors'": "corpus, detector, macro_f1, macro_f1_low",
}
SINCE_THE_THIRD = {
    "corpus_texts WHERE true": "corpus, item_id, position, words, scored, fold, duplicate_group, text_group",
    "corpus_history": "corpus, version, content_hash, texts, labelled_texts, groups",
    "corpus_health": "*",
    "label_balance": "corpus, emotion, present, absent, not_annotated, round(share::numeric, 9)",
    "duplicate_texts": "*",
    "split_overlap": "*",
    "annotator_agreement": "*",
    "outcomes WHERE detector <> 'chatty'": "*",
}
"""The upgrade of an earlier release groups its texts again, which changes these."""
USERS_OWN = """
CREATE VIEW mine AS
SELECT l.corpus, l.detector, count(*) AS found
FROM leaderboard AS l JOIN outcomes AS o USING (corpus, detector) WHERE o.outcome = 'tp' GROUP BY 1, 2;
CREATE MATERIALIZED VIEW frozen AS SELECT corpus, detector, n FROM leaderboard;
"""


def contents(workspace, commit):
    views = UNCHANGED | (SINCE_THE_SECOND if commit != FIRST else {})
    views |= SINCE_THE_THIRD if commit == THIRD else {}
    return {
        view: sorted(workspace.query(f"SELECT {columns} FROM {view}"), key=str)
        for view, columns in views.items()
    }


def write_inputs(folder):
    demo = demo_rows(120)
    reviews = [r | {"labels": ""} if n % 4 == 0 else r for n, r in enumerate(demo)]
    retweets = [r | {"split": "train"} for r in demo[:60]]
    retweets += [
        r | {"id": f"rt{r['id']}", "text": f"RT @x: {r['text']}", "split": "test"}
        for r in demo[:60]
    ]
    random = np.random.default_rng(0)
    chinese = [
        {"text": "".join(map(chr, row)) + ending, "label": ["joy", "fear"][row[0] % 2]}
        for row in random.integers(0x4E00, 0x5600, (40, 24))
        for ending in ("", "啊", "了", "吧")
    ]
    (folder / "before").mkdir()
    corpora = {
        "before/reviews": reviews[:100],
        "reviews": reviews,
        "retweets": retweets,
        "chinese": chinese,
    }
    for name, records in corpora.items():
        file = write_csv(folder / f"{name}.csv", records)
        file.with_suffix(".yaml").write_text(
            f"{{name: {file.stem}, language: pt, files: [{{path: {file.name}}}]}}"
        )
    for name, word in (("posts", "hoje"), ("unlabelled", "ontem")):
        write_csv(folder / f"{name}.csv", [{"text": row["text"]} for row in demo_rows(200, word)])
    damaged = ["I don&#39;t like it", "[deleted]", "Que Ã³timo"]
    reddit = [{"text": text, "body": "", "created_utc": 1} for text in damaged]
    write_csv(folder / "damaged.csv", reddit)
    write_csv(folder / "vendor.csv", reviews)
    by_authors = [
        {
            "text": f"{prefix}{row['text']}",
            "joy": n % 2,
            "who": f"a{(n + shift) % 20}",
            "day": f"2024-0{n % 3 + 1}-15",
        }
        for prefix, shift, rows in (("", 0, demo), ("RT @x: ", 1, demo[:30]))
        for n, row in enumerate(rows)
    ]
    by_authors.append(by_authors[0] | {"joy": 1})
    write_csv(folder / "authors.csv", by_authors)
    (folder / "moods.yaml").write_text("groups: {joy: [joy], anger: [anger]}")


def write_local_llm(folder):
    """A tiny model with random weights, and a template that every release renders alike."""
    import tokenizers
    import transformers

    words = ["</s>", "<unk>", *sorted({w for row in demo_rows(12) for w in row["text"].split()})]
    vocabulary = {word: index for index, word in enumerate(words)}
    core = tokenizers.Tokenizer(tokenizers.models.WordLevel(vocabulary, "<unk>"))
    core.pre_tokenizer = tokenizers.pre_tokenizers.WhitespaceSplit()
    tokenizer = transformers.PreTrainedTokenizerFast(tokenizer_object=core, eos_token="</s>")
    tokenizer.chat_template = "{{ messages[0].content }}"
    tokenizer.save_pretrained(folder / "local-llm")
    shape = {"hidden_size": 8, "intermediate_size": 8, "num_attention_heads": 1}
    config = transformers.LlamaConfig(vocab_size=len(words), num_hidden_layers=1, **shape)
    transformers.LlamaForCausalLM(config).save_pretrained(folder / "local-llm")
    (folder / "local.jinja").write_text("{{ text }}")
    write_csv(folder / "few.csv", demo_rows(12))
    (folder / "few.yaml").write_text("{name: few, language: pt, files: [{path: few.csv}]}")


def local_llm(folder):
    return f"smollm,model={folder}/local-llm,template={folder}/local.jinja,name=local"


def scripted_reply(body):
    if body["temperature"] <= 0.5:
        return "joy"
    return reply(CHATTY_PARTS) if body["seed"] % 2 else CHATTY_ANSWER


@dataclass
class Released:
    commit: str
    folder: Path
    contents: dict
    llm: str
    server: ScriptedServer


@pytest.fixture(scope="module", params=list(RELEASES))
def released(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    archive = ["git", "archive", "--output", folder / "source.tar", request.param]
    if not shutil.which("git") or subprocess.run(archive, cwd=REPOSITORY).returncode:
        pytest.skip(f"this needs a git clone whose history has commit {request.param}")
    with tarfile.open(folder / "source.tar") as source:
        unpack(source, folder / "source")
    programs = installed_apart(folder / "source", folder / "environment")
    old = Workspace(folder / "workspace", [programs / "affectbench"])
    write_inputs(folder)
    with ScriptedServer() as server:
        llm = f"{server.detector},input_price=3,output_price=5"
        server.script = scripted_reply
        try:
            script = REPOSITORY / "tests/support/fill_released_workspace.py"
            Workspace(old.home, [programs / "python", script]).run(folder, llm, BLEND)
            if request.param == FIRST:
                write_local_llm(folder)
                old.run("benchmark", folder / "few.yaml", "--detector", local_llm(folder))
            else:
                script = script.with_name("fill_measured_workspace.py")
                Workspace(old.home, [programs / "python", script]).run(folder)
            with psycopg.connect(old.run("db", "url", "--owner").strip()) as connection:
                connection.execute(USERS_OWN)
            assert old.query("TABLE store.alembic_version") == [(RELEASES[request.param],)]
            old.run(
                "db", "backup", folder / "backup", *["--with-models"] * (request.param != FIRST)
            )
            stored = contents(old, request.param)
        finally:
            old.run("down")
        server.requests.clear()
        yield Released(request.param, folder, stored, llm, server)


@pytest.fixture(scope="module", params=["workspace", "backup"])
def upgraded(request, released, external_postgres):
    """The workspace itself, or the backup in another server with the trained models."""
    workspace = Workspace(released.folder / "workspace")
    if request.param == "backup":
        with psycopg.connect(external_postgres, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE upgraded_{released.commit}")
        url = external_postgres.removesuffix("/postgres") + f"/upgraded_{released.commit}"
        if released.commit == FIRST:  # Its backups hold none.
            shutil.copytree(workspace.home / "models", released.folder / "other/models")
        workspace = Workspace(released.folder / "other", AFFECTBENCH_DATABASE_URL=url)
        workspace.run("db", "restore", released.folder / "backup")
    else:
        racers = [workspace.start("sql", "SELECT count(groups) FROM leaderboard") for _ in range(2)]
        first, second = (racer.communicate()[0] for racer in racers)
        assert first == second != ""
    yield workspace
    workspace.run("down")


def of_release(*commits):
    return pytest.mark.parametrize("released", commits, indirect=True, scope="module")


def board(workspace, corpus):
    sql = f"SELECT detector, to_json(l) FROM leaderboard AS l WHERE corpus = '{corpus}'"
    return dict(workspace.query(sql))


def test_everything_is_there(released, upgraded):
    found = contents(upgraded, released.commit)
    for view, before in released.contents.items():
        assert found[view] == before != [], view


def test_items_are_stored_once_and_are_found_again_by_the_next_ingest(released, upgraded):
    def stored_items(corpus):
        of_corpus = f"SELECT corpus_id FROM store.corpus_versions WHERE corpus = '{corpus}'"
        sql = f"SELECT count(*) FROM store.item_rows WHERE corpus_id IN ({of_corpus})"
        return upgraded.query(sql)[0][0]

    assert stored_items("reviews") == 120  # Its first version has 100 of them.
    if "AFFECTBENCH_DATABASE_URL" not in upgraded.extra:
        assert upgraded.query("SHOW max_wal_size") == [("256MB",)]
    if released.commit == THIRD:
        assert stored_items("posts") == 200
        assert "version 1:" in upgraded.run("ingest", "unlabelled")
        grown = [*read_rows(released.folder / "authors.csv")] * 2
        file = write_csv(upgraded.home / "authors.csv", grown[:152])
        upgraded.run("ingest", file, "--name=authors", "--language=pt", "--group-column=who")
        assert stored_items("authors") == 152


@of_release(FIRST)
def test_scores_are_worked_out_again_without_a_model(released, upgraded):
    reviews, retweets, chinese = (board(upgraded, c) for c in ("reviews", "retweets", "chinese"))
    assert (reviews["tfidf"]["n"], reviews["tfidf"]["groups"]) == (90, 90)
    assert 10 < reviews["sampled"]["n"] < 30 and reviews["sampled"]["sampled"]
    assert (
        reviews["vendor"]["macro_f1_low"]
        < reviews["vendor"]["macro_f1"]
        == reviews["vendor"]["coverage"]
        == 1
    )
    leaks = {
        name: reviews[name]["leaked_texts"] for name in ("lexicon", "tfidf", "scripted", "vendor")
    }
    assert leaks == {"lexicon": 0, "tfidf": 0, "scripted": None, "vendor": None}
    assert (retweets["tfidf"]["leaked_texts"], retweets["tfidf"]["exact_leaked_texts"]) == (60, 0)
    assert chinese["tfidf"]["groups"] == 40 and chinese["tfidf"]["leaked_texts"] > 150
    assert upgraded.query("SELECT min(words) FROM corpus_texts WHERE corpus = 'chinese'") == [(24,)]
    pairs = "SELECT count(*) FROM comparisons WHERE corpus = 'reviews' AND metric = 'macro_f1'"
    assert upgraded.query(pairs) == [(8 * 7,)] and not released.server.requests


@of_release(FIRST)
def test_models_are_used_again_unless_their_folds_leaked(released, upgraded):
    work = "SELECT (SELECT count(*) FROM trainings), sum(texts_computed) FROM runs"
    before, scores = upgraded.query(work), board(upgraded, "reviews")
    upgraded.run("benchmark", "reviews", "-d", TFIDF_THEN)
    output = upgraded.home / "labelled.csv"
    blend = ["-d", f"{BLEND},kernel=gaussian,rare_ngrams=true", "--trained-on", "retweets"]
    upgraded.run("predict", released.folder / "reviews.csv", *blend, "-o", output)
    assert upgraded.query(work) == before and not released.server.requests
    assert board(upgraded, "reviews")["tfidf"] == scores["tfidf"]
    then = pl.read_csv(released.folder / "by-blend.csv")
    assert_frame_equal(pl.read_csv(output), then, abs_tol=1e-5)

    leaky = board(upgraded, "chinese")["tfidf"]
    assert "can no longer be trained" in " ".join(
        upgraded.fail("benchmark", "chinese", "-d", TFIDF_THEN).split()
    )
    upgraded.run("benchmark", "chinese", "-d", "tfidf")
    sound = board(upgraded, "chinese")["tfidf"]
    assert sound["leaked_texts"] == 0 and sound["macro_f1"] < 0.75 < leaky["macro_f1"]


@of_release(FIRST)
def test_answers_are_read_again_and_are_passed_off_as_no_servers(released, upgraded):
    named = (
        "SELECT DISTINCT corpus, emotion FROM predictions WHERE detector = 'chatty' AND predicted"
    )
    assert sorted(upgraded.query(named)) == [("reviews", "anger"), ("reviews/moods", "anger")]
    scored = "SELECT tp + fp FROM emotion_metrics WHERE detector = 'chatty' AND emotion = 'joy'"
    assert upgraded.query(scored) == [(0,), (0,)] and not released.server.requests

    upgraded.run("benchmark", "reviews", "-d", released.llm.replace(",name=", ",output=text,name="))
    assert len(released.server.requests) == 120
    released.server.requests.clear()
    kept = "SELECT server, is_current, count(*) FROM llm_answers WHERE detector LIKE 'scripted%' GROUP BY 1, 2"
    assert set(upgraded.query(kept)) == {(None, False, 120), (released.server.url, True, 120)}


@of_release(FIRST)
def test_a_reply_in_parts_is_split_into_its_text_and_its_reasoning(upgraded):
    sql = "SELECT DISTINCT status, answer, reasoning FROM llm_answers WHERE detector = 'chatty'"
    assert set(upgraded.query(sql)) == {("ok", CHATTY_ANSWER, None), ("ok", CHATTY_ANSWER, "joy?")}


@of_release(FIRST)
def test_a_local_models_answers_are_found_again(released, upgraded):
    # This prompt ignores `opposites`, so another detector makes the same requests.
    twin = f"{local_llm(released.folder)},precision=float32,opposites.joy=fear,name=twin"
    upgraded.run("benchmark", "few", "-d", twin, "--least-coverage", 0)  # Its answers are noise.
    assert upgraded.query("SELECT count(*) FROM store.answers WHERE model LIKE '%/local-llm'") == [
        (12,)
    ]
    answered = "SELECT detector, count(*) FROM llm_answers WHERE corpus = 'few' GROUP BY 1"
    assert dict(upgraded.query(answered)) == {"local": 12, "twin": 12}


@of_release(SECOND, THIRD)
def test_a_model_a_student_and_an_export_label_as_they_did(released, upgraded):
    trained, folder = upgraded.query("SELECT count(*) FROM trainings"), released.folder
    for name, *detector in (
        ("blend", BLEND, "--trained-on", "retweets"),
        ("pupil", "pupil"),
        ("export", folder / "exported"),
    ):
        output = upgraded.home / f"by-{name}.csv"
        upgraded.run("predict", folder / "reviews.csv", "-d", *detector, "-o", output)
        now, then = (
            pl.read_csv(p, infer_schema_length=None) for p in (output, folder / output.name)
        )
        assert_frame_equal(now, then, abs_tol=1e-5, check_dtypes=False)
    assert upgraded.query("SELECT count(*) FROM trainings") == trained


@of_release(SECOND)
def test_chained_authors_are_parted_and_tests_that_ignored_them_are_withdrawn(upgraded):
    lexicon = board(upgraded, "authors")["lexicon"]
    assert lexicon["groups"] == 20 and lexicon["macro_f1_low"] < lexicon["macro_f1"]
    assert upgraded.query(
        "SELECT count(DISTINCT fold) FROM corpus_texts WHERE corpus = 'authors'"
    ) == [(5,)]
    for view in ("share_differences", "share_trends"):
        sql = f"SELECT DISTINCT p_value, p_uncorrected > 0, untested_because FROM {view}"
        assert upgraded.query(sql) == [(None, True, "outdated")]
    upgraded.run("report", "--corpus", "authors", "--output", upgraded.home / "authors.html")
    assert "Measure again" in (upgraded.home / "authors.html").read_text("utf-8")


@of_release(SECOND)
def test_its_sheets_come_back_and_its_corrections_and_review_stand(released, upgraded):
    folder = released.folder

    def labels(*names):
        return {r["text"]: r["joy"] == "1" for n in names for r in read_rows(folder / f"{n}.csv")}

    assert upgraded.query("SELECT count(*) FROM sampled_texts WHERE sheet LIKE '%twice.csv'") == [
        (10,)
    ]
    (folder / "ana.csv").write_bytes((folder / "ana.csv").read_bytes().replace(b"\r", b"") + b"\n")
    said = upgraded.run("add-labels", folder / "ana.csv", "--corpus", "posts", "--annotator", "ana")
    assert "8 of its answers are as on an earlier copy" in " ".join(said.split())
    assert "20 of the 20" in upgraded.run(
        "add-labels", folder / "late-filled.csv", "--corpus", "posts"
    )

    expected = dict(labels("ana-corrected").items() & labels("bia").items()) | labels(
        "reviewed", "late-filled"
    )
    gold = "SELECT text, present FROM gold_labels JOIN corpus_texts USING (corpus, item_id) WHERE corpus = 'posts'"
    assert dict(upgraded.query(gold)) == expected
    assert upgraded.query("SELECT texts, agreement FROM annotator_agreement") == [(40, 0.9)]
    upgraded.run("measure", "posts", "-d", "lexicon")
    assert upgraded.query("SELECT labelled FROM emotion_shares WHERE corpus = 'posts'") == [(60,)]


@of_release(SECOND)
def test_its_unchanged_files_are_replaced_and_the_users_are_not(released, upgraded):
    folder, scratch = released.folder, upgraded.home / "copies"
    assert "did not write it" in upgraded.fail(
        "sample", "posts", "--size", 5, "-o", folder / "bia.csv"
    )
    for name in ("report", "exported"):
        shutil.copytree(folder / name, scratch / name)
    upgraded.run("report", "--corpus", "posts", "--output", scratch / "report")
    names = {path.name for path in (scratch / "report/report-exports").iterdir()}
    listed = (scratch / "report/report-exports/checksums.sha256").read_text().split()[1::2]
    assert names == {*listed, "checksums.sha256"}
    upgraded.run("export", "lexicon", "--language", "pt", "--output", scratch / "exported")
    if "AFFECTBENCH_DATABASE_URL" in upgraded.extra:  # The last to use the release's folder.
        upgraded.run("sample", "posts", "--size", 5, "-o", folder / "twice.csv")


@of_release(SECOND)
def test_a_stored_corpus_is_read_as_before_until_it_is_told_otherwise(released, upgraded):
    for source in (["damaged"], [released.folder / "damaged.csv", "--language", "en"]):
        assert "damaged, version 1: 3 texts" in upgraded.run("ingest", *source)
    assert "version 2: 2 texts" in upgraded.run("ingest", "damaged", "--no-raw-texts")
