"""Translations, syntheses and groupings. SmolLM2 cannot write Portuguese, so good answers are scripted."""

import json
import math

import pytest

from affectbench.deletion import procedure
from affectbench.deletion.request import DeletionRequest
from affectbench.detection.request import Variants
from affectbench.generation.request import Synthesis, Translation
from affectbench.runs.stopping import flush_to_prefect
from helpers import demo_rows, ingest_rows, leaderboard, rows, unique, value
from reports import exported
from scripted_server import text_in

PORTUGUESE = [row for row in demo_rows() if 70 < len(row["text"]) < 120][:40]


def test_translations_keep_labels_splits_and_lineage(flows, tmp_path, scripted):
    tag = unique("x")
    sources = {
        f"This is the English sentence with the number {n} in the set called {tag}": r
        for n, r in enumerate(PORTUGUESE)
    }
    records = [
        row | {"text": text, "split": "test" if n % 2 else "train"}
        for n, (text, row) in enumerate(sources.items())
    ]
    source = ingest_rows(flows, tmp_path, records, language="en")

    def translator(ending, lazy):
        return lambda b: json.dumps(
            {
                "translation": text_in(b)
                if text_in(b) == lazy
                else sources[text_in(b)]["text"] + ending
            }
        )

    made = []
    for seed, lazy in enumerate([records[1]["text"], records[3]["text"]]):
        scripted.script = translator("!" * seed, lazy)
        made.append(
            flows.translate(
                Translation(
                    corpus=source,
                    model=scripted.detector,
                    name=unique(),
                    seed=seed,
                    least_similarity=0,
                )
            )
        )
    a, b = (each.corpus for each in made)
    assert made[0].kept >= 35 and made[0].rejections["untranslated"] == 2
    assert (
        value(
            "SELECT DISTINCT subject FROM rejections WHERE corpus = :c AND reason = 'untranslated'",
            c=a,
        )
        == records[1]["id"]
    )
    labelled = "SELECT item_id, split, emotion, present FROM corpus_texts JOIN gold_labels USING (corpus, item_id) WHERE corpus = :c"
    assert set(rows(labelled, c=a)) < set(rows(labelled, c=source))
    assert all(
        sources[r.original]["text"] == r.text
        for r in rows("SELECT * FROM translations WHERE corpus = :c", c=a)
    )

    for corpus in (a, b):
        flows.benchmark(corpus, ["lexicon"])
    shared, (macro_f1, _) = flows.compare_translations(a, b, "lexicon")
    assert shared == leaderboard(a)["lexicon"].n - 1
    assert (macro_f1.difference, macro_f1.p_uncorrected) == (0, 1)
    assert value("SELECT count(*) FROM translation_comparisons WHERE corpus_a = :c", c=a) == 2
    tested = exported(flows.report(str(tmp_path), [a]), "this-corpus-minus-the-other")
    assert [(row["other corpus"], row["difference"]) for row in tested] == [(b, "0")] * 2

    # Trained on all the English texts, a detector has seen every translation's source.
    teacher = ingest_rows(flows, tmp_path, [r | {"split": "train"} for r in records], language="en")
    flows.benchmark(a, [f"tfidf,trained_on={teacher},threshold=fixed,name=across"])
    entry = leaderboard(a)["across"]
    assert (entry.leaked_texts, entry.macro_f1_without_leaks) == (entry.n, None)

    flows.translate(
        Translation(corpus=source, model=scripted.detector, name=a, least_similarity=0), limit=3
    )
    assert value("SELECT texts FROM corpora WHERE corpus = :c", c=a) == made[0].kept


def test_synthesis_refills_cells_and_gives_fingerprints(flows, scripted, tmp_path):
    stories = iter(
        ["sem marca", *(f"Notícia final: {r['text']}" for r in PORTUGUESE[:1] + PORTUGUESE)]
    )
    scripted.script = lambda body: next(stories)
    grid = {
        "topics": ["Saúde", "Esporte"],
        "emotions": ["alegria", "fear"],
        "per_cell": 3,
        "min_words": 12,
        "max_words": 22,
    }
    made = flows.synthesize(
        Synthesis(name=unique(), model=f"{scripted.detector},concurrency=1", **grid)
    )
    assert (made.kept, made.rejections["no_story"], made.rejections["duplicate"]) == (12, 1, 1)
    assert len({request["seed"] for request in scripted.requests}) == len(scripted.requests)
    cells = rows(
        "SELECT count(*) FROM corpus_texts WHERE corpus = :c GROUP BY attributes", c=made.corpus
    )
    assert cells == [(3,)] * 4

    flows.benchmark(made.corpus, ["lexicon"])
    assert leaderboard(made.corpus)["lexicon"].label_origin == "model"
    here = {"c": made.corpus}
    matrix = {
        r[3:5]: r.share
        for r in rows(
            "SELECT * FROM fingerprints WHERE corpus = :c AND detector = 'lexicon'", **here
        )
    }
    (rates,) = rows(
        "SELECT * FROM fingerprint_rates WHERE corpus = :c AND detector = 'lexicon' AND emotion = 'joy'",
        **here,
    )
    assert len(matrix) == 2 * 8 and rates.generator == scripted.model
    assert (rates.false_positive_rate, 1 - rates.false_negative_rate) == pytest.approx(
        (matrix["fear", "joy"], matrix["joy", "joy"])
    )
    extremes = "corpus = :c AND detector_a = 'always-absent' AND detector_b = 'always-present'"
    assert value(f"SELECT distance FROM fingerprint_distances WHERE {extremes}", **here) == 1
    shown = exported(flows.report(str(tmp_path), [made.corpus]), "emotions-found-by-lexicon")
    cells = {
        (row["intended"], emotion): float(row[emotion])
        for row in shown
        for emotion in list(row)[1:]
    }
    assert cells == pytest.approx(matrix)


def test_paper_b_groupings_and_differences(flows, real_corpora, scripted, tmp_path):
    scripted.script = lambda body: "love"
    for grouping, texts in (("6", 16000), ("3", 3813), ("2", 13491)):
        variants = Variants(prompts=["basic", "numeric"])
        result = flows.benchmark(
            "dair-emotion-paper", [scripted.detector], 20, grouping, variants, least_coverage=0
        )
        assert value("SELECT scored_texts FROM corpora WHERE corpus = :c", c=result.corpus) == texts
    here = "corpus = 'dair-emotion-paper' AND llm = 'scripted' AND metric = 'accuracy'"
    grid = {(r.classes, r.prompt): r.value for r in rows(f"SELECT * FROM prompt_grid WHERE {here}")}
    assert grid[2, "numeric"] == 0 < grid[2, "basic"]
    basic, numeric = exported(
        flows.report(str(tmp_path), ["dair-emotion-paper"]), "macro-f1-of-scripted"
    )
    assert (
        float(numeric["2-classes (sample of 20)"]) == 0 < float(basic["2-classes (sample of 20)"])
    )
    by_prompt = f"SELECT difference FROM prompt_differences WHERE {here} AND grouping = '2-classes' AND prompt_a = 'basic'"
    assert value(by_prompt) == grid[2, "basic"]
    by_grouping = f"SELECT difference FROM grouping_differences WHERE {here} AND prompt = 'basic' AND coarser = '2-classes' AND finer = '6-classes'"
    assert value(by_grouping) == pytest.approx(grid[2, "basic"] - grid[6, "basic"])
    share = (5362 + 1304) / 13491
    entropy = "SELECT entropy_bits FROM grouping_entropy WHERE corpus = 'dair-emotion-paper' AND classes = 2"
    assert value(entropy) == pytest.approx(
        -share * math.log2(share) - (1 - share) * math.log2(1 - share)
    )


def test_a_rejected_translation_goes_with_a_text_that_two_corpora_shared(flows, tmp_path, scripted):
    secret = f"I am so very afraid of the spiders in {unique('x')}"
    records = [
        {"id": "a", "text": secret, "label": "fear"},
        {"id": "b", "text": "😡", "label": "anger"},
    ]
    scripted.script = lambda body: json.dumps({"translation": text_in(body)})
    first, second = (ingest_rows(flows, tmp_path, records, language="en") for _ in range(2))
    for corpus in (first, second):
        flows.translate(Translation(corpus=corpus, model=scripted.detector, name=f"{corpus}-pt"))
    assert value("SELECT text FROM translations WHERE corpus = :c", c=f"{first}-pt") == "😡"
    flush_to_prefect()
    procedure.delete(DeletionRequest(kind="texts", name=first, ids=("a",)), lambda listing: None)
    assert not rows("SELECT 1 FROM rejections WHERE corpus = :c", c=f"{first}-pt")
    assert rows("SELECT 1 FROM rejections WHERE corpus = :c", c=f"{second}-pt")
    procedure.delete(DeletionRequest(kind="corpus", name=second), lambda listing: None)
    assert not rows("SELECT 1 FROM store.answers WHERE strpos(prompt, :text) > 0", text=secret)
