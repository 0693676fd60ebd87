"""Exactly the TF-IDF that scikit-learn's vectorisers give, computed several times as fast.

The inner loops use `map` over built-in functions, which runs without Python's bytecode.
"""

import re
from array import array
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from itertools import chain, pairwise, repeat
from math import prod
from typing import Any

import numpy as np
from scipy import sparse

TOKEN = re.compile(r"\w+|[^\w\s]")
CHARACTER_NGRAM_RANGE = (2, 5)
_MAX_CACHED_WORDS = 200_000
_MAX_CACHED_WORD_LENGTH = 40
_UNKNOWN = -1
ColumnLookup = Callable[[str], bytes]
"""Gives the column of each n-gram of a lower-case text, packed as C ints. An unknown one has -1."""


def word_lookup(columns: dict[str, int]) -> ColumnLookup:
    """Return the lookup of a text's words and pairs of words."""
    tokenize = TOKEN.findall
    column_of = columns.get

    def look_up(text: str) -> bytes:
        words = tokenize(text)
        ngrams = chain(words, map(" ".join, pairwise(words)))
        return array("i", list(map(column_of, ngrams, repeat(_UNKNOWN)))).tobytes()

    return look_up


@lru_cache(_MAX_CACHED_WORD_LENGTH)
def _ngram_slices(length: int) -> list[slice]:
    """Return the slices that cut all character n-grams out of a string of this length."""
    shortest, longest = CHARACTER_NGRAM_RANGE
    return [
        slice(start, start + size)
        for size in range(shortest, longest + 1)
        for start in range(length - size + 1)
    ]


class CharacterLookup(dict[str, bytes]):
    """The lookup of a text's character n-grams. None spans two words, so it caches each word's."""

    def __init__(self, columns: dict[str, int]) -> None:
        self.column_of = columns.get

    def __missing__(self, word: str) -> bytes:
        ngrams = map(f" {word} ".__getitem__, _ngram_slices(len(word) + 2))
        packed = array("i", list(map(self.column_of, ngrams, repeat(_UNKNOWN)))).tobytes()
        if len(word) <= _MAX_CACHED_WORD_LENGTH and len(self) < _MAX_CACHED_WORDS:
            self[word] = packed
        return packed

    def __call__(self, text: str) -> bytes:
        """Return the packed columns of all the text's words."""
        return b"".join(map(self.__getitem__, text.split()))


def tf_idf(lower_texts: Sequence[str], look_up: ColumnLookup, idf: np.ndarray) -> Any:
    """Return the CSR matrix of sublinear TF-IDF, with a row of unit length for each text."""
    packed_rows = list(map(look_up, lower_texts))
    columns = np.frombuffer(b"".join(packed_rows), np.intc)
    shape = (len(packed_rows), len(idf))

    # Number the matrix's cells row by row, and count how often each occurs. Numbers that fit in
    # 32 bits are sorted in half the time.
    cell_type = sparse.get_index_dtype(maxval=prod(shape))
    first_cells = np.arange(len(packed_rows) + 1, dtype=cell_type) * len(idf)
    ngram_counts = [len(row) // columns.itemsize for row in packed_rows]
    cells = np.repeat(first_cells[:-1], ngram_counts) + columns
    cells, counts = np.unique(cells[columns != _UNKNOWN], return_counts=True)

    indptr = np.searchsorted(cells, first_cells)
    row_sizes = np.diff(indptr)
    indices = cells - np.repeat(first_cells[:-1], row_sizes)
    weights = (np.log(counts.astype(np.float32)) + 1) * idf.take(indices).astype(np.float32)

    # A sparse product adds the squares in scikit-learn's order, and so rounds as it does.
    squares = sparse.csr_array(((weights * weights).astype(float), indices, indptr), shape)
    weights /= np.repeat(np.sqrt(squares @ np.ones(len(idf))), row_sizes)
    return sparse.csr_matrix((weights, indices, indptr), shape)


def shared_ngrams(vectoriser: Any, texts: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """Return the n-grams and their IDF, as fitting a `TfidfVectorizer` with min_df=2 would."""
    from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer

    new_counter: Any = partial(CountVectorizer, dtype=np.float32)  # pyright: ignore[reportArgumentType]
    ngram_counter = new_counter(analyzer=vectoriser.build_analyzer())
    counts: Any
    if vectoriser.analyzer == "char_wb":
        # Cut up each distinct word once: (texts, words) @ (words, n-grams).
        word_counter = new_counter(analyzer=lambda text: text.lower().split())
        word_counts = word_counter.fit_transform(texts)
        counts = word_counts @ ngram_counter.fit_transform(word_counter.get_feature_names_out())
    else:
        counts = ngram_counter.fit_transform(texts)
    document_frequencies = np.bincount(counts.indices, minlength=counts.shape[1])
    kept = np.flatnonzero(document_frequencies >= 2)
    if len(kept) > vectoriser.max_features:
        totals = np.asarray(counts.sum(axis=0)).ravel()[kept]
        kept = np.sort(kept[(-totals).argsort()[: vectoriser.max_features]])
    idf = TfidfTransformer().fit(counts[:, kept]).idf_
    return ngram_counter.get_feature_names_out()[kept].tolist(), idf
