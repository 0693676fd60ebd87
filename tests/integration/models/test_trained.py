"""What must hold for every kind of trained detector."""

import json

import numpy as np
import pytest
import torch
from scipy import sparse

from affectbench.core.corpus import DetectionTask, Examples
from affectbench.detection.pooled_corpora import pooled_examples, pooled_task
from affectbench.models.base import Context
from affectbench.models.registry import detector_spec
from affectbench.models.supervised.kernel_ridge import KernelOperator, fit_kernel_ridge
from helpers import catalog_corpus, distinct_texts, files_holding

DEMO = catalog_corpus("demo")
TEXTS = DEMO.items["text"].to_list()
FINE_TUNED = "minilm-small,epochs=2,learning_rate=1e-3,threshold=fixed,max_length=24"
TEXTCAT = "spacy-textcat,epochs=3,threshold=fixed"


def trained(reference, folder, gold=DEMO.gold, count=100):
    spec, context = detector_spec(reference), Context(DEMO.task, folder)
    spec.train(Examples(TEXTS[:count], gold[:count], np.zeros(count, bool)), context)
    return spec.load(context)


@pytest.mark.parametrize("reference", ["prior", "tfidf", "embedding", "blend", FINE_TUNED, TEXTCAT])
def test_scores_do_not_move_with_the_batch(reference, tmp_path):
    detector = trained(reference, tmp_path)
    texts = [*sorted(TEXTS[200:], key=len)[:36], "muito </s> <mask> " * 1000]
    together = detector.detect(texts)
    for row, text in list(enumerate(texts))[::3]:
        alone = detector.detect([text])
        assert alone.scores[0] == pytest.approx(together.scores[row], abs=1e-4)
        assert (alone.predicted[0] == together.predicted[row]).all()
    if reference in ("embedding", "blend", FINE_TUNED):
        assert (together.status[0], together.status[-1]) == ("ok", "truncated")


@pytest.mark.parametrize("reference", ["prior", "tfidf", "blend,encoders=[]", FINE_TUNED, TEXTCAT])
def test_not_annotated_is_not_absent(reference, tmp_path):
    gold = DEMO.gold.copy()
    gold[:, 0] = np.where(np.arange(len(gold)) % 10 == 0, 1, -1)
    assert trained(reference, tmp_path, gold).detect(TEXTS[200:260]).predicted[:, 0].mean() > 0.9


def test_a_training_resumes_to_the_same_standard_folder(tmp_path, monkeypatch):
    from transformers import pipeline

    from affectbench.models.encoders import resuming, training_loop

    folders = [tmp_path / name for name in ("whole", "resumed")]
    reference, real, steps = (
        f"{FINE_TUNED},class_weights=balanced,precision=float32",
        training_loop.masked_loss,
        [],
    )

    def killed_at_the_third_step(*arguments):
        steps.append(1)
        if len(steps) == 3:
            raise KeyboardInterrupt
        return real(*arguments)

    for folder in folders:
        folder.mkdir()
    whole = trained(reference, folders[0], count=32).detect(TEXTS[-3:])
    monkeypatch.setattr(resuming, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(training_loop, "masked_loss", killed_at_the_third_step)
    with pytest.raises(KeyboardInterrupt):
        trained(reference, folders[1], count=32)
    assert np.array_equal(
        trained(reference, folders[1], count=32).detect(TEXTS[-3:]).scores, whole.scores
    )
    assert len(steps) == 4 + 1

    (theirs,) = pipeline("text-classification", str(folders[1]), top_k=None)(
        TEXTS[-1:], truncation=True, max_length=24
    )
    by_name = {entry["label"]: entry["score"] for entry in theirs}
    assert [by_name[e] for e in DEMO.task.emotions] == pytest.approx(whole.scores[-1], abs=1e-4)


@pytest.mark.parametrize("regularization", [2.5, 0.001])
def test_the_blends_weights_and_held_out_margins_are_the_exact_ones(regularization):
    random, rows = np.random.default_rng(0), np.arange(300)
    points, folds = random.random((200, 400))[rows % 200] / 12, rows % 7  # With copies.
    kernel, targets = points @ points.T, random.choice([np.nan, -0.3, 0.7], (300, 3))
    targets[:, 2] = 0
    product = KernelOperator(sparse.csr_array((300, 1)), [points], torch.device("cpu"))(rows, rows)
    weights, held_out = fit_kernel_ridge(product, targets, folds, regularization)

    def margins(own, learns):
        system = kernel[learns][:, learns] + regularization * np.eye(learns.sum())
        return kernel[:, learns] @ np.linalg.solve(system, own[learns])

    for own, found, held in zip(targets.T, weights.T, held_out.T, strict=True):
        known = ~np.isnan(own)
        assert kernel @ found == pytest.approx(margins(own, known), abs=1e-3)
        for fold in (folds == n for n in range(7)):
            expected = margins(own, known & ~fold)
            assert held[known & fold] == pytest.approx(expected[known & fold], abs=1e-3)


@pytest.mark.parametrize("columns", [np.arange(50), np.arange(20, 40)])
def test_the_blends_kernel_is_the_plain_product(columns):
    counts = sparse.random(50, 300, 0.05, "csr", rng=0)
    dense, second = np.random.default_rng(0).random((2, 50, 4))
    expected = (counts @ counts.T).toarray() + dense @ dense.T + second @ second.T
    found = KernelOperator(counts, [dense, second], torch.device("cpu"))(np.arange(50), columns)
    assert found(np.eye(len(columns))) == pytest.approx(expected[:, columns], abs=1e-5)


def test_a_decoder_learns_through_adapters_that_peft_loads(tmp_path):
    from peft import PeftModel
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    base, task = detector_spec("smollm-135m"), DetectionTask("en", ("joy", "anger"))
    endings = {"am happy": [1, 0], "am furious": [0, 1], "ate": [0, 0], "walked home": [0, 0]}
    texts = [f"{word} I {end}" for word in distinct_texts(25, words=1) for end in endings]
    gold = np.array([*endings.values()] * 25, np.int8)
    reference = f"lora,model={base.model},revision={base.revision},precision=float32,epochs=1"
    examples = Examples(texts[:80], gold[:80], np.zeros(80, bool))
    detector = fitted(
        f"{reference},learning_rate=1e-3,train_batch_size=8", tmp_path, task, examples
    )
    found = detector.detect(texts[80:])
    assert (found.predicted == gold[80:]).mean() > 0.9
    assert sum(path.stat().st_size for path in tmp_path.iterdir()) < 30e6

    model = base.load_part(AutoModelForSequenceClassification, num_labels=2, dtype="float32")
    alone = base.load_part(AutoTokenizer)(texts[-2], return_tensors="pt")
    logits = PeftModel.from_pretrained(model, tmp_path).eval()(**alone).logits[0].detach()
    logits += torch.tensor(json.loads((tmp_path / "intercepts.json").read_text()))
    assert logits.sigmoid().tolist() == pytest.approx(found.scores[-2], abs=1e-4)


def test_a_blend_fitted_in_parts_ranks_like_a_whole_one(tmp_path, monkeypatch):
    whole = trained("blend,encoders=[]", tmp_path, count=300).detect(TEXTS[300:]).scores
    monkeypatch.setattr("affectbench.models.supervised.stagewise.MAX_TEXTS_AT_ONCE", 160)
    parts = trained("blend,encoders=[]", tmp_path, count=300).detect(TEXTS[300:]).scores
    assert not np.array_equal(whole, parts)
    assert min(np.corrcoef(a, b)[0, 1] for a, b in zip(whole.T, parts.T, strict=True)) > 0.8


def fitted(reference, folder, task, examples):
    spec, context = detector_spec(reference), Context(task, folder)
    spec.train(examples, context)
    return spec.load(context)


def hinting(count, shares, single_label=False, seed=0, words=("alfa", "bravo", "charlie")):
    """Texts in which a word hints at each emotion, and is often wrong."""
    random = np.random.default_rng(seed)
    if single_label:
        gold = np.eye(len(shares), dtype=bool)[random.choice(len(shares), count, p=shares)]
    else:
        gold = random.random((count, len(shares))) < shares
    hints = random.random(gold.shape) < np.where(gold, 0.8, 0.15)
    texts = [
        " ".join([text, *np.array(words)[: len(row)][row]])
        for text, row in zip(distinct_texts(count, seed, words=4), hints, strict=True)
    ]
    return Examples(texts, gold.astype(np.int8), np.zeros(count, bool))


@pytest.mark.parametrize("single_label", [False, True])
@pytest.mark.parametrize(
    "reference",
    [
        "tfidf",
        "blend,encoders=[]",
        "spacy-textcat,calibrate=true,architecture=bag-of-words,epochs=2,train_batch_size=32",
    ],
)
def test_scores_are_probabilities(reference, single_label, tmp_path):
    shares, task = [0.6, 0.3, 0.1], DetectionTask("en", ("joy", "anger", "fear"), single_label)
    detector = fitted(reference, tmp_path, task, hinting(1000, shares, single_label))
    new = hinting(2000, shares, single_label, seed=1)
    scores = detector.detect(new.texts).scores
    assert scores.mean(axis=0) == pytest.approx(new.gold.mean(axis=0), abs=0.05)
    for chosen in (scores < 0.2, scores > 0.6):
        assert scores[chosen].mean() == pytest.approx(new.gold[chosen].mean(), abs=0.07)
    assert np.allclose(scores.sum(axis=1), 1) == single_label


@pytest.mark.parametrize("reference", ["tfidf", "blend,encoders=[]"])
def test_what_one_text_has_is_not_saved_however_often_it_is_reposted(reference, tmp_path):
    secret = "liga pra mim hoje de noite no número 987654321 que eu te conto tudo"
    short, comment = (
        "Hildebrax 61911110000 golpista",
        "Gente que absurdo olha só isso aqui por favor",
    )
    texts = [*TEXTS[:57], f"{comment} RT @m: {secret}", secret, secret, f"RT @amiga: {secret}"]
    texts += [f"RT @m: {short.upper()} #alerta via @z", short]
    fitted(reference, tmp_path, DEMO.task, Examples(texts, DEMO.gold[:63], np.zeros(63, bool)))
    assert files_holding(tmp_path, "que") and not any(
        files_holding(tmp_path, each) for each in ('"9876', "hildebrax", '"6191')
    )


@pytest.mark.parametrize("reference", ["tfidf", "blend,encoders=[]"])
@pytest.mark.parametrize("texts", [["sim"], ["sim", "não"]])
def test_texts_that_share_nothing_still_give_a_model(reference, texts, tmp_path):
    examples = Examples(texts, DEMO.gold[: len(texts)], np.zeros(len(texts), bool))
    assert np.isfinite(fitted(reference, tmp_path, DEMO.task, examples).detect(TEXTS).scores).all()


@pytest.mark.parametrize("reference", ["tfidf", "blend,encoders=[]"])
def test_another_corpus_teaches_its_emotions_but_not_how_common_ours_are(reference, tmp_path):
    ours, theirs = DetectionTask("pt", ("joy",)), DetectionTask("en", ("fear", "joy"))
    other = hinting(600, [0.3, 0.7], words=("bravo", "alfa"), seed=2)
    task, examples = pooled_task([ours, theirs]), [(ours, hinting(300, [0.1])), (theirs, other)]
    new = hinting(1000, [0.1, 0.3], seed=1)
    found = fitted(reference, tmp_path, task, pooled_examples(examples)).detect(new.texts)
    assert task.emotions == ("joy", "fear")
    assert found.scores[:, 0].mean() == pytest.approx(0.1, abs=0.04)
    assert (
        min(np.corrcoef(a, b)[0, 1] for a, b in zip(found.scores.T, new.gold.T, strict=True)) > 0.3
    )
