import random

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectbench.core.words import word_counts
from affectbench.corpora.duplicates.groups import key_groups, merge_groupings, near_duplicate_groups
from affectbench.corpora.folds import assign_folds, spans_folds
from helpers import demo_rows, distinct_texts, tiny_chunks
from messy_files import messy_records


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
    assert np.ptp(np.bincount(assign_folds(texts, np.zeros((len(texts), 1)), ["e"], groups))) <= 1


@given(st.lists(st.text(min_size=1, max_size=20), min_size=1, max_size=20))
def test_equal_texts_share_a_fold(texts):
    texts = texts * 2
    gold = np.arange(len(texts))[:, None] % 3
    first, second = np.split(assign_folds(texts, gold, ["e"], near_duplicate_groups(texts)), 2)
    assert (first == second).all()


@pytest.mark.parametrize(
    "shared",
    [
        "RT @x: {}",
        "rt @maria_2:{}",
        "RT @a: RT @b: {} https://t.co/Ab1",
        "@ana @joão {} via @site",
        "{}",
    ],
)
def test_sharing_a_post_keeps_it_in_its_group_however_short(shared):
    texts = [
        "que raiva",
        "feliz",
        "😂",
        "...",
        "nota 10",
        "今天很开心",
        *(r["text"] for r in demo_rows()),
    ]
    groups = near_duplicate_groups([*texts, *(shared.format(text.upper()) for text in texts)])
    assert groups.tolist() == [*range(len(texts))] * 2


@pytest.mark.parametrize("first", [0x4E00, 0x3041, 0x0E01], ids=["Chinese", "Japanese", "Thai"])
def test_scripts_without_spaces(first):
    codes = np.random.default_rng(0).integers(first, first + 45, (300, 30))
    texts = ["".join(map(chr, row)) for row in codes]
    with_numbers = [f"{text[:9]}{n}{text[9:]}" for n, text in enumerate(texts)]
    assert len(set(near_duplicate_groups(with_numbers))) == 300
    for copies in (with_numbers, [text[1:] for text in texts], [t + t[3] for t in texts]):
        groups = near_duplicate_groups([*texts, *copies])
        assert len(set(groups[:300])) == 300 and (groups[:300] == groups[300:]).mean() > 0.9


def test_texts_that_are_little_but_numbers_are_no_template():
    texts = ["nota 10", "nota 0", "2020", "2021", "http://a.org", "http://b.org", "@ana", "@bia"]
    assert len(set(near_duplicate_groups(texts))) == len(texts)


def test_word_counts():
    texts = ["um  dia, - bom", "我很开心。", "iPhone很好 ok", "วันนี้อากาศดี", "오늘 기분 좋다"]
    assert word_counts(pl.Series(texts)).to_list() == [4, 4, 4, 4, 3]


def test_groups_of_two_kinds_join_and_a_missing_key_links_nothing():
    authors = key_groups(["ana", None, "bia", "ana", None, "cris"])
    assert authors.tolist() == [0, 1, 2, 0, 4, 5]
    assert merge_groupings(authors, np.array([7, 8, 9, 9, 3, 4])).tolist() == [0, 1, 0, 0, 4, 5]


def test_folds_do_not_depend_on_the_order_of_the_labels():
    texts, gold = [str(n) for n in range(50)], np.random.default_rng(0).integers(2, size=(50, 3))
    forward = assign_folds(texts, gold, ["a", "b", "c"], np.arange(50))
    assert (forward == assign_folds(texts, gold[:, ::-1], ["c", "b", "a"], np.arange(50))).all()


def test_only_a_labelled_text_in_another_fold_is_a_leak():
    groups, folds = np.array([0, 0, 2, 2, 4, 4]), np.array([0, 1, 3, 3, 0, 1])
    found = spans_folds(groups, folds, np.array([1, 1, 1, 1, 1, 0], bool))
    assert found.tolist() == [True, True, False, False, False, True]


def test_a_retweet_that_was_cut_off_joins_its_original():
    long = distinct_texts(50, seed=0, words=35)
    cut = [
        f"RT @user{n}: {text}"[:139] + ("…", "... https://t.co/a")[n % 2]
        for n, text in enumerate(long)
    ]
    assert near_duplicate_groups([*long, *cut]).tolist() == [*range(50)] * 2
    with tiny_chunks(1):  # The openings are then sorted in many passes, some of them empty.
        assert near_duplicate_groups([*long, *cut]).tolist() == [*range(50)] * 2
    one_opening = [f"{long[0][:100]} {text}..." for text in long[1:]]
    assert len(set(near_duplicate_groups(one_opening))) == 49


@pytest.mark.parametrize(
    ("a", "b", "same"),
    [
        ("Não aguento essa situação péssima", "nao aguento essa situacao pessima", True),
        ("I can't, they’re late", "I cant, theyre late", True),
        ("you & me > them", "you &amp; me &gt; them", True),
        ("Terrible crash bit.ly/abcDEF", "Terrible crash pic.twitter.com/ghi", True),
        ("so very happy", "sooooo ve\u200bry hap\xadpy", True),
        ("i feel so helpless right now", "i feel so cranky right now", False),
        ("i am feeling a bit offended", "i am feeling a bit nostalgic today", False),
    ],
)
def test_spelling_hides_no_copy_and_a_pattern_makes_none(a, b, same):
    assert (near_duplicate_groups([a, b])[1] == 0) == same


@pytest.mark.parametrize(
    ("words", "replaced", "share"), [(7, 1, 1), (6, 1, 0), (20, 2, 1), (20, 3, 0)]
)
def test_the_limit_of_three_quarters_is_sharp(words, replaced, share):
    texts, others = distinct_texts(200, 1, words), distinct_texts(200, 2, replaced)
    copies = [other + text[len(other) :] for text, other in zip(texts, others, strict=True)]
    groups = near_duplicate_groups([*texts, *copies])
    assert (groups[:200] == groups[200:]).mean() == pytest.approx(share, abs=0.02)


def test_copies_are_found_across_chunks():
    long = [f"{text} {text[::-1]}" for text in distinct_texts(20)]
    texts = [*long, *(record["text"] for record in messy_records(random.Random(0), 30))]
    texts += [f"{text[:-9]}…" for text in long[:10]] + [f"RT @ana: {text}" for text in long[10:]]
    whole = near_duplicate_groups(texts).tolist()
    with tiny_chunks(4):
        assert near_duplicate_groups(texts).tolist() == whole
    assert whole[50:] == list(range(20))
