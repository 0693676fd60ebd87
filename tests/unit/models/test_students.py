import numpy as np
import pytest
from scipy import sparse

from affectbench.core.corpus import DetectionTask, Examples
from affectbench.models.base import Context
from affectbench.models.registry import detector_spec
from affectbench.models.students.distillation_set import DistillationSet
from affectbench.models.students.learning import Features, fit_ridge
from helpers import distinct_texts

EMOTIONS, WORDS = ("joy", "anger", "fear"), np.array(["alfa", "bravo", "charlie"])


def sample(count, seed):
    gold = np.random.default_rng(seed).random((count, 3)) < [0.5, 0.3, 0.1]
    pairs = zip(distinct_texts(count, seed, words=3), gold, strict=True)
    return [" ".join([text, *WORDS[row]]) for text, row in pairs], gold


def student(folder, scores, predicted, labels):
    texts, gold = sample(labels, 2)
    lesson = DistillationSet(
        sample(600, 1)[0], "en", EMOTIONS[: scores.shape[1]], scores, predicted, False
    )
    spec, context = detector_spec("student"), Context(DetectionTask("en", EMOTIONS), folder)
    spec.learn(lesson, Examples(texts, gold.astype(np.int8), np.zeros(labels, bool)), context)
    return spec.load(context)


def test_the_solver_gives_the_ridge_solution():
    random = np.random.default_rng(0)
    counts, dense = sparse.random(80, 200, 0.1, "csr", rng=0), random.normal(size=(80, 5))
    targets, whole = random.random((80, 3)) * [1, 1, 0], np.hstack([counts.toarray(), dense])
    expected = np.linalg.solve(whole.T @ whole + 0.5 * np.eye(205), whole.T @ targets)
    assert fit_ridge(Features(counts, dense), targets, 0.5) == pytest.approx(expected, abs=0.01)


def test_without_labels_it_decides_as_its_teacher_does_on_any_scale(tmp_path):
    said = sample(600, 1)[1] & [True, True, False]
    texts, gold = sample(500, 3)
    found = student(tmp_path, said * 7.0 - 2, said, labels=0).detect(texts)
    assert (found.predicted == gold)[:, :2].mean() > 0.93 and not found.predicted[:, 2].any()
    assert found.scores.mean(axis=0) == pytest.approx([0.5, 0.3, 0], abs=0.05)


def test_labels_overrule_a_teacher_and_add_what_it_does_not_name(tmp_path):
    said = sample(600, 1)[1][:, :2] ^ [False, True]
    texts, gold = sample(500, 3)
    found = student(tmp_path, said * 1.0, said, labels=200).detect(texts)
    assert (found.predicted == gold).mean(axis=0).min() > 0.93
