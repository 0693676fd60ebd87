import numpy as np
import pytest

from affectbench.core.errors import UserError
from affectbench.validation.queries.health import corpus_health
from helpers import demo_rows, ingest_rows, leaderboard, rows, unique, value


def test_duplicates_conflicts_overlap_and_nul_bytes(flows, tmp_path):
    cells = [
        ("um dia bom", "joy", "train"),
        ("um dia bom", "fear", "test"),
        ("nada de novo no front", "fear", "train"),
        ("nada de novo no front", "", "train"),
        ("Nada de novo, no front!", "fear", "test"),
        ("nu\0lo \\. '); DROP TABLE x; --", "joy", "test"),
    ]
    records = [
        dict(zip(("text", "label", "split"), row, strict=True)) | {'a"b': "\\N"} for row in cells
    ]
    corpus = ingest_rows(flows, tmp_path, records)
    health = corpus_health(corpus)
    assert health.overall[1:] == (6, 3, 5, 7, 2, 1, 1, 1, 1, 3, 3)
    assert [row[1:5] for row in health.labels] == [("fear", 3, 2, 1), ("joy", 2, 3, 1)]
    assert [row[1:] for row in health.overlaps] == [("train", "test", 2, 1, 2)]
    last = rows(
        "SELECT text, attributes FROM corpus_texts WHERE corpus = :c AND item_id = '6'", c=corpus
    )
    assert last == [("nulo \\. '); DROP TABLE x; --", {'a"b': "\\N"})]


def test_a_bad_file_stores_nothing(flows, tmp_path):
    before = value("SELECT count(*) FROM store.texts")
    with pytest.raises(UserError, match="row 3"):
        ingest_rows(
            flows, tmp_path, [{"text": unique(), "label": label} for label in ("joy", "?!")]
        )
    assert value("SELECT count(*) FROM store.texts") == before


def test_leaked_texts_are_counted_and_scored_apart(flows, tmp_path):
    records = demo_rows(150, unique("x"))
    train = [r | {"split": "train"} for r in records[:100]]
    clean = [r | {"split": "test"} for r in records[100:]]
    leaks = [r | {"split": "test", "id": r["id"] + "b"} for r in records[:30]]
    leaky, sound = (ingest_rows(flows, tmp_path, train + clean + extra) for extra in (leaks, []))
    for corpus in (leaky, sound):
        flows.benchmark(corpus, ["tfidf", "lexicon"])
    entry = leaderboard(leaky)["tfidf"]
    assert (entry.leaked_texts, leaderboard(leaky)["lexicon"].leaked_texts) == (30, 0)
    assert (
        entry.macro_f1
        > entry.macro_f1_without_leaks
        == pytest.approx(leaderboard(sound)["tfidf"].macro_f1)
    )


@pytest.mark.parametrize(("corpus", "shared"), [("dair-emotion-paper", 11), ("goemotions", 32)])
def test_the_real_corpora_share_texts_between_splits(flows, real_corpora, corpus, shared):
    flows.ingest(corpus)
    (overlap,) = (row for row in corpus_health(corpus).overlaps if row[1:3] == ("train", "test"))
    assert overlap.texts > overlap.exact_texts == shared


def test_annotator_agreement_follows_krippendorffs_definition(flows, real_corpora):
    flows.ingest("stock-tweets")
    assert (
        value("SELECT count(*) FROM votes WHERE corpus = 'stock-tweets' AND emotion = 'joy'")
        == 13756
    )
    units = rows("""
        SELECT array_agg(present::int) AS votes FROM votes JOIN corpus_texts USING (corpus, item_id)
        WHERE corpus = 'stock-tweets' AND emotion = 'joy' AND present IS NOT NULL
        GROUP BY item_id HAVING count(*) > 1
    """)
    everything = np.concatenate([unit.votes for unit in units])
    total, yes = len(everything), everything.sum()
    observed = (
        sum(np.not_equal.outer(u.votes, u.votes).sum() / (len(u.votes) - 1) for u in units) / total
    )
    by_chance = 2 * yes * (total - yes) / (total * (total - 1))
    alpha = """
    SELECT krippendorff_alpha FROM annotator_agreement WHERE corpus = 'stock-tweets' AND emotion = 'joy'
    """
    assert value(alpha) == pytest.approx(1 - observed / by_chance)
