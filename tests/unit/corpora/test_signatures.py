import hashlib
import random
from contextlib import nullcontext

import numpy as np
import polars as pl
import pytest

from affectbench.corpora.duplicates.groups import (
    PreviousGroups,
    author_groups,
    author_groups_signed,
    group_signed,
    near_duplicate_groups,
)
from affectbench.corpora.duplicates.signatures import SIGNATURE_SCHEMA, sign_texts, text_signatures
from helpers import distinct_texts, tiny_chunks

FIXED = [
    "RT @ana: Não aguento maaaais essa situação https://t.co/a",
    "nota 10",
    "今天很开心 ok",
    " !!! ",
    "@bia",
    "",
    " ".join(letter * 2 for letter in "abcdefghijklmnopqrstuvwxyzαβγδε") + "…",
]


class CountingPool:
    """A pool that counts the texts read from it."""

    def __init__(self, texts):
        self.pool = sign_texts(texts)
        self.column = self.pool.column
        self.texts_read = 0

    def texts(self, indices):
        self.texts_read += len(indices)
        return self.pool.texts(indices)


def related_texts(rng, count):
    """Distinct texts, with retweets, cuts, rival continuations, chains of edits and a template."""
    words = distinct_texts(1, rng.randrange(1000), words=150)[0].split()
    texts = [" ".join(rng.sample(words, rng.choice([8, 12, 20, 34]))) for _ in range(count // 12)]
    while len(texts) < count:
        source = rng.choice(texts).rstrip("…")
        tokens = source.split()
        at = rng.randrange(len(tokens))
        variants = [
            f"RT @user{len(texts)}: {source}",
            source[: rng.randint(60, 260)] + "…",
            " ".join(tokens[: rng.randint(8, 14)]) + "…",
            " ".join(tokens[: rng.randint(8, 30)] + rng.sample(words, 14)),
            " ".join([*tokens[:at], rng.choice(words), *tokens[at + 1 :]]),
            " ".join(tokens[2:] + rng.sample(words, 2)),
            f"your order {len(texts)} of {rng.choice(words)} is on its way to you",
        ]
        texts = list(dict.fromkeys([*texts, rng.choice(variants)]))
    return texts


def changed(rng, rows, pool_size):
    """The rows after an append, a prepend, an insertion, an edit, a removal, a copy or a move."""
    new = rng.choices(range(pool_size), k=rng.choice([1, 3, 12]))
    at = rng.randint(0, len(rows))
    before, after = rows[:at], rows[at:]
    return rng.choice(
        [
            rows + new,
            rows + new,
            new + rows,
            before + new + after,
            before + new[:1] + after[1:],
            before + after[len(new) :],
            rows[1:],
            before + rows[-1:] + after,
            after + before,
        ]
    )


def check_history(seed, pool_size, steps, chunks=nullcontext):
    rng = random.Random(seed)
    texts = related_texts(rng, pool_size)
    pool = sign_texts(texts)
    rows, previous = rng.choices(range(pool_size), k=pool_size // 2), None
    for _ in range(steps):
        with chunks():
            groups = group_signed(pool, np.array(rows), previous)
        assert groups.dtype == np.int32
        assert groups.tolist() == near_duplicate_groups([texts[row] for row in rows]).tolist()
        previous = PreviousGroups(np.array(rows), groups)
        rows = changed(rng, rows, pool_size)


@pytest.mark.parametrize("seed", range(5))
def test_every_version_has_the_groups_of_grouping_all_at_once(seed):
    check_history(seed, pool_size=150, steps=25)


def test_versions_in_tiny_chunks():
    check_history(0, pool_size=60, steps=10, chunks=tiny_chunks)


def test_an_appended_text_can_take_a_cut_text_out_of_its_group():
    opening, first, second = distinct_texts(3, seed=0, words=10)
    pool = sign_texts([f"{opening}…", f"{opening} z{first}", f"{opening} a{second}"])
    previous = PreviousGroups(np.arange(2), group_signed(pool, np.arange(2)))
    assert previous.groups.tolist() == [0, 0]
    assert group_signed(pool, np.arange(3), previous).tolist() == [0, 1, 0]


@pytest.mark.parametrize("words", [9, 13, 14, 19, 20, 29, 30])
def test_a_continuation_may_lengthen_the_last_whole_word(words):
    tokens = distinct_texts(1, seed=0, words=words)[0].split()
    longer = " ".join(tokens[:-1]) + distinct_texts(1, seed=1, words=30)[0]
    assert near_duplicate_groups([" ".join(tokens) + "…", longer]).tolist() == [0, 0]


def test_a_small_change_reads_few_texts():
    originals = distinct_texts(1000, seed=0, words=20)
    shared = [f"RT @ana: {text}" for text in originals] + [f"{text[:90]}…" for text in originals]
    pool = CountingPool(originals + shared)
    old = np.arange(2990)
    previous = PreviousGroups(old, group_signed(pool, old))
    assert pool.texts_read >= 2990
    changes = [
        (old, 0),
        (np.arange(3000), 60),
        (old[1:], 10),
        (np.append(2999, old), 10),
        (np.append(2000, old), 10),
        (np.roll(old, -1), 10),
    ]
    for rows, most in changes:
        pool.texts_read = 0
        groups = group_signed(pool, rows, previous)
        assert pool.texts_read <= most
        assert groups.tolist() == group_signed(pool, rows).tolist()


def test_long_unrelated_texts_are_not_read():
    rng = random.Random(0)
    words = distinct_texts(1, seed=0, words=1500)[0].split()
    pool = CountingPool([" ".join(rng.sample(words, 500)) for _ in range(300)])
    assert group_signed(pool, np.arange(300)).tolist() == list(range(300))
    assert pool.texts_read == 0


def test_no_texts_have_no_groups():
    assert near_duplicate_groups([]).tolist() == []
    assert text_signatures(pl.Series([], dtype=pl.String)).schema == SIGNATURE_SCHEMA


def test_copies_go_to_the_author_of_the_original_without_reading_texts():
    post, other = distinct_texts(2, seed=0)
    texts = [other, f"RT {post}", f"{post} http://t.co/a", f"{post} http://t.co/longer"]
    pool, rows, authors = CountingPool(texts), np.array([1, 3, 2, 0]), ["ana", "bia", "eva", "eva"]
    duplicates = np.array([0, 0, 0, 3])
    assert author_groups_signed(duplicates, pool, rows, authors).tolist() == [0, 0, 0, 0]
    assert author_groups(duplicates, [texts[row] for row in rows], authors).tolist() == [0, 0, 0, 0]
    assert pool.texts_read == 0


def test_stored_signatures_do_not_change():
    signatures = text_signatures(pl.Series(FIXED))
    assert signatures.schema == SIGNATURE_SCHEMA
    assert signatures.equals(pl.concat(text_signatures(pl.Series([text])) for text in FIXED))
    assert hashlib.sha256(repr(signatures.rows()).encode()).hexdigest()[:16] == "dff7b0aa52f77e64"
