"""Retweets, authors, partial labels, rare emotions and ties, from a file to the views."""

import numpy as np
import pytest

from affectbench.core.errors import UserError
from affectbench.models.supervised.linear import Linear, LinearSpec
from helpers import (
    demo_rows,
    distinct_texts,
    ingest_rows,
    leaderboard,
    rows,
    unique,
    value,
    write_csv,
)


def labelled(count, seed=0):
    labels = np.random.default_rng(seed).choice(["joy", "anger"], count)
    return [
        {"id": f"t{n}", "text": text, "label": label}
        for n, (text, label) in enumerate(zip(distinct_texts(count), labels.tolist(), strict=True))
    ]


def flipped(records, wrong):
    other = {"joy": "anger", "anger": "joy"}
    return [r | {"label": other[r["label"]]} if wrong(n) else r for n, r in enumerate(records)]


def imported(flows, folder, corpus, name, records, **options):
    flows.import_predictions(str(write_csv(folder / "said.csv", records)), corpus, name, **options)
    return leaderboard(corpus)[name]


def paired_test(corpus, a, b):
    sql = "SELECT * FROM comparisons WHERE (corpus, detector_a, detector_b, metric) = (:c, :a, :b, 'macro_f1')"
    return rows(sql, c=corpus, a=a, b=b)[0]


def printed(corpus, flows, detectors, **options):
    from affectbench.benchmarking.summary import summarise_leaderboards

    return summarise_leaderboards([flows.benchmark(corpus, detectors, **options)])[0]


def test_retweets_do_not_turn_a_tie_into_a_win(flows, shared, tmp_path):
    records = [
        r | {"id": f"{r['id']}-{k}", "text": f"RT @user{k}: {r['text']}"}
        for r in labelled(40)
        for k in range(25)
    ]
    corpus = ingest_rows(flows, tmp_path, records)
    imported(flows, tmp_path, corpus, "a", flipped(records, lambda n: n // 25 < 6))
    worse = imported(flows, tmp_path, corpus, "b", flipped(records, lambda n: n // 25 < 10))
    assert (worse.n, worse.groups, worse.rank, worse.tied_with_best) == (1000, 40, 2, True)
    assert worse.macro_f1_high - worse.macro_f1_low > 0.25
    test = paired_test(corpus, "a", "b")
    assert (test.p_uncorrected, test.groups) == (0.125, 40) and test.low <= 0
    said = shared.run("compare", corpus, "a", "b")
    assert "1,000 texts in 40 groups" in said and "cannot tell the two apart" in said


def test_a_group_column_keeps_an_authors_texts_together(flows, shared, tmp_path, monkeypatch):
    records = [r | {"Autor": f"a{n % 20}" if n < 95 else ""} for n, r in enumerate(labelled(100))]
    file, corpus = write_csv(tmp_path / "posts.csv", records), unique()
    ingest = ["ingest", file, "--name", corpus, "--language", "pt"]
    shared.run(*ingest)
    flows.benchmark(corpus, ["tfidf"])
    assert "'Autor': 25, the largest with 5" in shared.run(*ingest, "--group-column", "autor")

    author = {r["text"]: r["Autor"] or r["id"] for r in records}
    learned, scored, train, detect = [], [], LinearSpec.train, Linear.detect
    monkeypatch.setattr(LinearSpec, "train", lambda s, e, c: learned.append(e) or train(s, e, c))
    monkeypatch.setattr(Linear, "detect", lambda s, texts: scored.append(texts) or detect(s, texts))
    flows.benchmark(corpus, ["tfidf"])
    assert len(learned) == 5 and leaderboard(corpus)["tfidf"].groups == 25
    for examples, texts in zip(learned, scored, strict=True):
        assert not {author[t] for t in examples.texts} & {author[t] for t in texts}
        assert {*examples.group_keys} - {None} <= {author[t] for t in examples.texts}
    assert shared.fail(*ingest, "--group-column", "thread").endswith("id, text, label, Autor.\n")
    assert "holds texts, ids, labels" in shared.fail(*ingest, "--group-column", "label")


def test_n_and_samples_count_labelled_texts(flows, tmp_path):
    records = [r if n % 5 == 0 else r | {"label": ""} for n, r in enumerate(labelled(150))]
    corpus = ingest_rows(flows, tmp_path, records)
    predicted = (
        "SELECT count(DISTINCT item_id) FROM predictions WHERE corpus = :c AND detector = 'lexicon'"
    )
    for limit, n, texts, title in [
        (20, 20, 20, "a SAMPLE of 20 of 30 labelled texts in 20 groups"),
        (100, 30, 30, "30 labelled texts in 30 groups"),
        (None, 30, 150, "30 labelled texts in 30 groups"),
        (100, 30, 150, "30 labelled texts in 30 groups"),
    ]:
        assert printed(corpus, flows, ["lexicon"], limit=limit).title == f"{corpus}: {title}"
        entry = leaderboard(corpus)["lexicon"]
        assert (entry.n, entry.sampled, entry.coverage) == (n, n < 30, 1)
        assert value(predicted, c=corpus) == texts
    only_labelled = [r for r in records if r["label"]]
    assert imported(flows, tmp_path, corpus, "vendor", only_labelled).coverage == 1


def test_emotions_with_no_or_few_positives_are_named(flows, tmp_path):
    records = [
        {
            "id": n,
            "text": text,
            "joy": n % 2,
            "anger": int(n % 3 == 0),
            "fear": int(n < 2),
            "trust": 0,
        }
        for n, text in enumerate(distinct_texts(60))
    ]
    corpus = ingest_rows(flows, tmp_path, records)
    entry = imported(flows, tmp_path, corpus, "perfect", records)
    assert entry.macro_f1_low < entry.macro_f1 == entry.macro_f1_high == 1
    assert entry.emotions == ["anger", "fear", "joy"]
    assert (entry.emotions_without_positives, entry.emotions_with_too_few) == (["trust"], ["fear"])
    each = "SELECT emotion, f1, f1_low IS NULL, positive_groups FROM emotion_metrics WHERE corpus = :c AND detector = 'perfect' ORDER BY 1"
    assert rows(each, c=corpus)[1::2] == [("fear", 1, True, 2), ("trust", None, True, 0)]
    notes = " ".join(printed(corpus, flows, ["lexicon"]).notes)
    assert "no text has them: trust" in notes and "to judge on their own: fear" in notes

    small = printed(corpus, flows, ["lexicon,name=few"], limit=6)
    assert {row["95% interval"] for row in small.rows} == {"too few"}
    assert "(too few)" in flows.report(str(tmp_path), [corpus]).read_text("utf-8")


def test_the_order_of_the_labels_decides_no_tie(flows, tmp_path):
    texts = [
        "estou triste",
        "fiquei triste ontem",
        "que dia triste",
        "estou com raiva",
        "estou com medo",
    ]
    labels = ["sadness"] * 3 + ["anger", "fear"]
    records = [
        {"id": n, "text": t, "label": e} for n, (t, e) in enumerate(zip(texts, labels, strict=True))
    ]
    tied = [{"id": n, "anger": 0.4, "fear": 0.2, "sadness": 0.4} for n in range(5)]
    found = []
    for order in (["anger", "fear", "sadness"], ["sadness", "anger", "fear"]):
        corpus = ingest_rows(flows, tmp_path, records, emotions=order)
        flows.benchmark(corpus, ["lexicon"])
        imported(flows, tmp_path, corpus, "tied", tied)
        found.append({name: (e.accuracy, e.macro_f1) for name, e in leaderboard(corpus).items()})
    assert found[0] == found[1]
    assert (found[0]["always-present"][0], found[0]["tied"][0]) == pytest.approx((1 / 3, 0.4))


def test_retweets_of_training_texts_are_leaks(flows, tmp_path):
    train, fresh = np.split(np.array(labelled(60)), [40])
    test = [r | {"id": f"rt{r['id']}", "text": f"RT @x: {r['text']}"} for r in train[:30]]
    test += [*fresh, train[35] | {"id": "copy"}]
    records = [r | {"split": "train"} for r in train] + [r | {"split": "test"} for r in test]
    corpus, apart = ingest_rows(flows, tmp_path, records), ingest_rows(flows, tmp_path, test)
    flows.benchmark(corpus, ["tfidf"])
    flows.benchmark(apart, [f"tfidf,trained_on={corpus},name=tfidf"])
    for name in (corpus, apart):
        entry = leaderboard(name)["tfidf"]
        assert (entry.leaked_texts, entry.exact_leaked_texts) == (31, 1)
        assert entry.macro_f1_without_leaks < entry.macro_f1
        flagged = "SELECT count(DISTINCT item_id) FROM outcomes WHERE corpus = :c AND detector = 'tfidf' AND leaked"
        assert value(flagged, c=name) == 31
    assert rows("SELECT texts, exact_texts FROM split_overlap WHERE corpus = :c", c=corpus) == [
        (31, 1)
    ]


def test_leaks_are_unknown_until_the_training_corpora_are_declared(flows, tmp_path, scripted):
    records = labelled(30)
    corpus = ingest_rows(flows, tmp_path, records)
    seen = ingest_rows(
        flows, tmp_path, [{"text": r["text"] + " http://t.co/1"} for r in records[:7]]
    )
    flags = "SELECT DISTINCT leaked FROM predictions WHERE corpus = :c AND detector = 'scripted' ORDER BY 1"
    for declared, leaks, marks in [
        (None, None, [None]),
        ([seen], 7, [False, True]),
        ([], 0, [False]),
    ]:
        change = "" if declared is None else f",training_corpora=[{''.join(declared)}]"
        flows.benchmark(corpus, [scripted.detector + change])
        imported(flows, tmp_path, corpus, "vendor", records, training_corpora=declared)
        for entry in map(leaderboard(corpus).get, ("scripted", "vendor")):
            assert entry.leaked_texts == leaks
            assert (entry.macro_f1_without_leaks is None) == (leaks is None)
        assert [row.leaked for row in rows(flags, c=corpus)] == marks
    assert len(scripted.requests) == 30


def test_copies_in_chinese_teach_no_random_labels(flows, tmp_path):
    codes = np.random.default_rng(0).integers(0x4E00, 0x5600, (60, 24))
    records = [
        {"text": "".join(map(chr, row)) + ending, "label": r["label"]}
        for row, r in zip(codes, labelled(60), strict=True)
        for ending in ("", "啊", "了！", "2024", "吧")
    ]
    corpus = ingest_rows(flows, tmp_path, records, language="zh", min_words=10)
    flows.benchmark(corpus, ["tfidf"])
    entry = leaderboard(corpus)["tfidf"]
    assert (entry.n, entry.groups) == (300, 60) and entry.macro_f1 < 0.7


def test_an_emotion_without_negatives_stops_a_benchmark(flows, tmp_path):
    records = [
        {"text": text, "joy": "x" * (n % 2), "anger": n % 3 % 2}
        for n, text in enumerate(distinct_texts(20))
    ]
    corpus = ingest_rows(flows, tmp_path, records, blanks="unannotated")
    with pytest.raises(UserError, match="No scored text is labelled as lacking joy,"):
        flows.benchmark(corpus, ["tfidf"])
    assert leaderboard(corpus) == {}
    assert (
        value("SELECT observed FROM validations WHERE corpus = :c AND NOT success", c=corpus)
        == "1 fail"
    )


def test_a_narrow_detector_is_shown_beside_the_others_on_its_own_emotions(flows, tmp_path):
    names = ["joy", "anger", "love", "pride"]
    words = ["feliz", "raiva", "amor", "orgulho"]
    records = [
        {"text": f"{words[n % 4]} {text}", "label": names[n % 4]}
        for n, text in enumerate(distinct_texts(80))
    ]
    corpus = ingest_rows(flows, tmp_path, records)
    summary, board = printed(corpus, flows, ["lexicon"]), leaderboard(corpus)
    assert "lexicon" not in [row["detector"] for row in summary.rows]
    alike = {row["detector"]: row["macro-F1"] for row in summary.subsets["On anger, joy alone"]}
    assert (alike["lexicon"], alike["always-present"]) == (
        f"{board['lexicon'].macro_f1:.3f}",
        "0.400",
    )
    assert board["lexicon"].baseline_macro_f1 == pytest.approx(0.4)
    assert (board["lexicon"].n, board["lexicon"].accuracy) == (80, 0.5)
    matrix = "SELECT sum(texts) FROM confusion_matrices WHERE corpus = :c AND detector = 'lexicon'"
    assert value(matrix, c=corpus) == pytest.approx(80)
    assert "On anger, joy alone" in flows.report(str(tmp_path), [corpus]).read_text("utf-8")


@pytest.fixture
def valence(tmp_path):
    (path := tmp_path / "valence.yaml").write_text(
        "groups: {positive: [joy, trust], negative: [anger, fear]}"
    )
    return str(path)


def test_a_detectors_emotions_map_through_a_grouping(flows, tmp_path, valence):
    records = demo_rows(120, unique("x"))
    corpus, teacher = (ingest_rows(flows, tmp_path, part) for part in (records[:80], records[80:]))
    detectors = ["lexicon", f"tfidf,trained_on={teacher},name=taught"]
    flows.benchmark(corpus, detectors)
    trainings = value("SELECT count(*) FROM trainings WHERE kind = 'linear'")
    grouped = flows.benchmark(corpus, detectors, grouping=valence).corpus
    assert value("SELECT count(*) FROM trainings WHERE kind = 'linear'") == trainings
    mapped = """
    SELECT item_id, detector, max(score), bool_or(predicted) FROM predictions
    WHERE corpus = :c AND emotion = ANY (:e) AND detector IN ('lexicon', 'taught') GROUP BY 1, 2
    """
    negative = set(rows(mapped, c=grouped, e=["negative"]))
    assert negative and negative < set(rows(mapped, c=corpus, e=["anger", "fear"]))
    assert leaderboard(grouped)["lexicon"].rank
    assert imported(flows, tmp_path, grouped, "gold", records[:80]).macro_f1 == 1


def test_no_stale_result_is_current(flows, tmp_path, valence):
    records = demo_rows(80, unique("x"))
    corpus = ingest_rows(flows, tmp_path, records)
    flows.benchmark(corpus, ["lexicon,name=mine"])
    first = leaderboard(corpus)["mine"]
    flows.benchmark(corpus, ["lexicon,threshold=0.6,name=mine"], limit=20)
    assert (leaderboard(corpus)["mine"].n, leaderboard(corpus)["mine"].rank) == (20, None)
    assert not rows("SELECT 1 FROM comparisons WHERE corpus = :c AND detector_a = 'mine'", c=corpus)
    assert value("SELECT count(*) FROM leaderboard WHERE corpus = :c AND rank = 1", c=corpus) == 1
    flows.benchmark(corpus, ["lexicon,name=mine"], limit=20)
    assert leaderboard(corpus)["mine"] == first

    grouped = flows.benchmark(corpus, ["lexicon"], grouping=valence).corpus
    ingest_rows(flows, tmp_path, records[:60], corpus)
    assert leaderboard(grouped) == {} and not rows(
        "SELECT 1 FROM corpora WHERE corpus = :c", c=grouped
    )
    assert rows("SELECT 1 FROM leaderboard_history WHERE corpus = :c", c=grouped)
    flows.benchmark(corpus, ["lexicon"], grouping=valence)
    ingest_rows(flows, tmp_path, records[:60], corpus)
    assert "lexicon" in leaderboard(grouped)


def test_finding_no_emotion_is_right_for_a_neutral_text(flows, tmp_path):
    words = {"joy": "feliz", "anger": "raiva", "neutral": "mesa"}
    records = [
        {"text": f"{word} {n}", "label": label} for label, word in words.items() for n in range(4)
    ]
    corpus = ingest_rows(flows, tmp_path, records)
    flows.benchmark(corpus, ["lexicon"])
    assert leaderboard(corpus)["lexicon"].accuracy == 1
    silent = [{"id": n + 1, "joy": int(n < 4), "anger": int(4 <= n < 8)} for n in range(9)]
    assert imported(flows, tmp_path, corpus, "partial", silent).accuracy == 9 / 12
