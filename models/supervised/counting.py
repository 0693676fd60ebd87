"""The TF-IDF that scikit-learn's fitted vectorisers would give, several times as fast."""

import re
from array import array
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import chain, pairwise, repeat
from math import prod
from typing import Any

import numpy as np
from scipy import sparse

TOKEN, CHARACTERS = re.compile(r"\w+|[^\w\s]"), (2, 5)
_MOST_WORDS_KEPT, _LONGEST_WORD_KEPT = 200_000, 40
Columns = Callable[[str], bytes]
"""The column of each n-gram of a lower-case text, as C ints. An unknown one may be -1."""


def word_columns(vocabulary: dict[str, int]) -> Columns:
    tokens, column = TOKEN.findall, vocabulary.get

    def columns(text: str) -> bytes:
        words = tokens(text)
        ngrams = chain(words, map(" ".join, pairwise(words)))
        return array("i", list(map(column, ngrams, repeat(-1)))).tobytes()

    return columns


@lru_cache(_LONGEST_WORD_KEPT)
def _slices(length: int) -> list[slice]:
    shortest, longest = CHARACTERS
    return [slice(at, at + n) for n in range(shortest, longest + 1) for at in range(length - n + 1)]


class CharacterColumns(dict[str, bytes]):
    """Its n-grams never span two words, so each word's are looked up once and kept."""

    def __init__(self, vocabulary: dict[str, int]) -> None:
        self.column = vocabulary.get

    def __missing__(self, word: str) -> bytes:
        ngrams = map(f" {word} ".__getitem__, _slices(len(word) + 2))
        found = array("i", list(map(self.column, ngrams, repeat(-1)))).tobytes()
        if len(word) <= _LONGEST_WORD_KEPT and len(self) < _MOST_WORDS_KEPT:
            self[word] = found
        return found

    def __call__(self, text: str) -> bytes:
        return b"".join(map(self.__getitem__, text.split()))


def tf_idf(lower_texts: Sequence[str], columns: Columns, idf: np.ndarray) -> Any:
    rows = list(map(columns, lower_texts))
    found, shape = np.frombuffer(b"".join(rows), np.intc), (len(rows), len(idf))
    # Cells that fit in 32 bits are sorted in half the time.
    starts = np.arange(len(rows) + 1, dtype=sparse.get_index_dtype(maxval=prod(shape))) * len(idf)
    cells = np.repeat(starts[:-1], [len(row) // found.itemsize for row in rows]) + found
    cells, counts = np.unique(cells[found >= 0], return_counts=True)
    ends = np.searchsorted(cells, starts)
    indices = cells - np.repeat(starts[:-1], sizes := np.diff(ends))
    weights = (np.log(counts.astype(np.float32)) + 1) * idf.take(indices).astype(np.float32)
    squares = sparse.csr_array(((weights * weights).astype(float), indices, ends), shape)
    weights /= np.repeat(
        np.sqrt(squares @ np.ones(len(idf))), sizes
    )  # Sums in scikit-learn's order.
    return sparse.csr_matrix((weights, indices, ends), shape)


def shared_ngrams(vectoriser: Any, texts: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The vocabulary and the weights that fitting it with min_df=2 would give."""
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

    counter: Any = partial(CountVectorizer, dtype=np.float32)  # pyright: ignore[reportArgumentType]
    ngrams = counter(analyzer=vectoriser.build_analyzer())
    if vectoriser.analyzer == "char_wb":
        words = counter(analyzer=lambda text: text.lower().split())
        counts: Any = words.fit_transform(texts)
        counts = counts @ ngrams.fit_transform(words.get_feature_names_out())
    else:
        counts = ngrams.fit_transform(texts)
    kept = np.flatnonzero(np.bincount(counts.indices, minlength=counts.shape[1]) >= 2)
    if len(kept) > vectoriser.max_features:
        totals = np.asarray(counts.sum(axis=0)).ravel()[kept]
        kept = np.sort(kept[(-totals).argsort()[: vectoriser.max_features]])
    idf = TfidfTransformer().fit(counts[:, kept]).idf_
    return ngrams.get_feature_names_out()[kept].tolist(), idf
