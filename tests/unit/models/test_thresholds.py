import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score, precision_score, recall_score

from affectbench.models.thresholds import choose_thresholds


@given(st.lists(st.tuples(st.integers(0, 10), st.integers(-1, 1)), max_size=30))
def test_best_f1_is_the_best_on_the_annotated_rows(pairs):
    scores, gold = np.array([(5, 1), *pairs]).T
    scores, known = scores / 10, gold != -1
    (chosen,) = choose_thresholds("best-f1", scores[:, None], gold[:, None])
    best = max(f1_score(gold[known], scores[known] >= cut) for cut in set(scores))
    assert f1_score(gold[known], scores[known] >= chosen) == pytest.approx(best)


def test_balanced_avoids_the_empty_solution():
    random = np.random.default_rng(0)
    gold = (random.random((2000, 1)) < 0.2).astype(int)
    scores = 0.02 * gold + 0.05 * random.random(gold.shape)
    predicted = scores >= choose_thresholds("balanced", scores, gold)
    assert precision_score(gold, predicted) == pytest.approx(
        recall_score(gold, predicted), abs=0.04
    )
    assert recall_score(gold, predicted) > 0.4
