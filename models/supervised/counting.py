"""The TF-IDF that scikit-learn's fitted vectorisers would give, several times as fast."""

import re
from array import array
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import chain, pairwise, repeat
from typing import Any

import numpy as np
from scipy import sparse

_MOST_WORDS_KEPT, _LONGEST_WORD_KEPT = 200_000, 40
Columns = Callable[[str], bytes]
"""The column of each n-gram of a lower-case text, as C ints. An unknown one may be -1."""


def word_columns(vectoriser: Any) -> Columns:
    tokens, column = re.compile(vectoriser.token_pattern).findall, vectoriser.vocabulary_.get

    def columns(text: str) -> bytes:
        words = tokens(text)
        ngrams = chain(words, map(" ".join, pairwise(words)))
        return array("i", list(map(column, ngrams, repeat(-1)))).tobytes()

    return columns


@lru_cache(_LONGEST_WORD_KEPT)
def _slices(length: int, shortest: int, longest: int) -> list[slice]:
    return [slice(at, at + n) for n in range(shortest, longest + 1) for at in range(length - n + 1)]


class CharacterColumns(dict[str, bytes]):
    """Its n-grams never span two words, so each word's are looked up once and kept."""

    def __init__(self, vectoriser: Any) -> None:
        self.sizes, self.column = vectoriser.ngram_range, vectoriser.vocabulary_.get

    def __missing__(self, word: str) -> bytes:
        ngrams = map(f" {word} ".__getitem__, _slices(len(word) + 2, *self.sizes))
        found = array("i", list(map(self.column, ngrams, repeat(-1)))).tobytes()
        if len(word) <= _LONGEST_WORD_KEPT and len(self) < _MOST_WORDS_KEPT:
            self[word] = found
        return found

    def __call__(self, text: str) -> bytes:
        return b"".join(map(self.__getitem__, text.split()))


def tf_idf(lower_texts: Sequence[str], columns: Columns, idf: np.ndarray) -> Any:
    from sklearn.preprocessing import normalize

    rows = list(map(columns, lower_texts))
    found = np.frombuffer(b"".join(rows), np.intc)
    starts = np.repeat(
        np.arange(len(rows)) * len(idf), [len(row) // found.itemsize for row in rows]
    )
    cells, counts = np.unique((starts + found)[found >= 0], return_counts=True)
    ends, indices = np.searchsorted(cells, np.arange(len(rows) + 1) * len(idf)), cells % len(idf)
    weights = (np.log(counts.astype(np.float32)) + 1) * idf[indices].astype(np.float32)
    return normalize(sparse.csr_matrix((weights, indices, ends), (len(rows), len(idf))), copy=False)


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
