"""What must hold for every kind of trained detector."""

import numpy as np
import pytest

from affectbench.core.corpus import Examples
from affectbench.models.base import Context
from affectbench.models.registry import detector_spec
from helpers import catalog_corpus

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
    texts = [*sorted(TEXTS[200:], key=len)[:36:3], "muito </s> <mask> " * 1000]
    together = detector.detect(texts)
    for row, text in enumerate(texts):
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

    from affectbench.models.encoders import training_loop

    folders = [tmp_path / name for name in ("whole", "resumed")]
    reference, real, steps = f"{FINE_TUNED},class_weights=balanced", training_loop.masked_loss, []

    def killed_at_the_third_step(*arguments):
        steps.append(1)
        if len(steps) == 3:
            raise KeyboardInterrupt
        return real(*arguments)

    for folder in folders:
        folder.mkdir()
    whole = trained(reference, folders[0], count=32).detect(TEXTS[-3:])
    monkeypatch.setattr(training_loop, "CHECKPOINT_SECONDS", 0)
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


def test_the_blends_held_out_margins_equal_refitting():
    from affectbench.models.supervised.blend import _ridge

    random = np.random.default_rng(0)
    points, gold, folds = random.random((30, 4)), random.integers(-1, 2, (30, 2)), np.arange(30) % 5
    kernel, means = points @ points.T, np.array([0.3, 0.6])
    _, held_out = _ridge(kernel, gold, means, folds, 2.0)
    rest = folds != 0
    weights, _ = _ridge(kernel[rest][:, rest], gold[rest], means, folds[rest], 2.0)
    annotated = gold[~rest] != -1
    assert (kernel[~rest][:, rest] @ weights)[annotated] == pytest.approx(
        held_out[~rest][annotated]
    )


def test_a_blend_fitted_in_parts_ranks_like_a_whole_one(tmp_path, monkeypatch):
    whole = trained("blend,encoders=[]", tmp_path, count=300).detect(TEXTS[300:]).scores
    monkeypatch.setattr("affectbench.models.supervised.blend.MOST_TEXTS_AT_ONCE", 160)
    parts = trained("blend,encoders=[]", tmp_path, count=300).detect(TEXTS[300:]).scores
    assert not np.array_equal(whole, parts)
    assert min(np.corrcoef(a, b)[0, 1] for a, b in zip(whole.T, parts.T, strict=True)) > 0.8
