import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from affectbench.core.near_duplicates import assign_folds, near_duplicate_groups
from helpers import demo_rows


def test_texts_that_differ_in_ticker_link_or_one_word_share_a_group():
    long = "o resultado do trimestre veio muito acima do que todo mundo esperava para esta empresa hoje"
    texts = [
        "$PETR4 Fato relevante: dividendos aprovados http://t.co/abc",
        "Estou muito feliz com a viagem",
        "$VALE3 fato relevante - dividendos aprovados http://t.co/xyz",
        long,
        long.replace("hoje", "ontem"),
        "!!!",
        "???",
    ]
    assert near_duplicate_groups(texts).tolist() == [0, 1, 0, 3, 3, 5, 6]


def test_different_texts_stay_apart_and_fill_even_folds():
    texts = [row["text"] for row in demo_rows()]
    groups = near_duplicate_groups(texts)
    assert len(set(groups)) == len(texts)
    assert np.ptp(np.bincount(assign_folds(texts, np.zeros((len(texts), 1)), groups))) <= 1


@given(st.lists(st.text(min_size=1, max_size=20), min_size=1, max_size=20))
def test_equal_texts_share_a_fold(texts):
    texts = texts * 2
    gold = np.arange(len(texts))[:, None] % 3
    first, second = np.split(assign_folds(texts, gold, near_duplicate_groups(texts)), 2)
    assert (first == second).all()
