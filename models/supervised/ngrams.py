"""Word and character n-gram features that give no single training text away."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
from scipy import sparse

from ...core.errors import UserError
from .quotations import without_copied_passages
from .tfidf import CHARACTER_NGRAM_RANGE, TOKEN, CharacterLookup, shared_ngrams, tf_idf, word_lookup

_MAX_NGRAMS = 200_000
_NGRAMS_FILE = "ngrams.json"
WHAT_NGRAMS_REVEAL = (
    "It lists the words, the pairs of words and the runs of 2 to 5 characters that two or more "
    "different training texts share, with how common each is and which emotions it goes with. "
    "A name or a number that several texts hold is among them. Retweets and quotations of a "
    "training text do not count as other texts."
)
Vocabulary = tuple[list[str], np.ndarray]
"""N-grams in the order of their columns, and their inverse document frequencies."""


def check_no_rare_ngrams(name: str, rare_ngrams: bool) -> None:
    """Refuse to export a stored model that keeps the n-grams that only one text has."""
    if rare_ngrams:
        raise UserError(f"{name} keeps words that only one text has. Leave out rare_ngrams=true.")


def retired_option_error(name: str, overrides: str) -> UserError:
    """Return the error for training with options that now only identify stored models."""
    return UserError(
        f"{name} has no stored model for these texts, and a new one can no longer be trained "
        f"with {overrides}.\nLeave that out to train one."
    )


class NGrams:
    """TF-IDF of word 1-2 grams and character 2-5 grams. Only fitting imports scikit-learn."""

    def __init__(self, vocabularies: list[Vocabulary]) -> None:
        """Take the vocabulary of words, and then that of characters."""
        self.vocabularies = vocabularies
        word_columns, character_columns = (
            {ngram: column for column, ngram in enumerate(ngrams)} for ngrams, _ in vocabularies
        )
        self._lookups = (word_lookup(word_columns), CharacterLookup(character_columns))

    @classmethod
    def fit(cls, texts: Sequence[str]) -> Self:
        """Learn the n-grams that at least two texts share, not counting copies and quotations.

        An n-gram that only one text has would give that text away, however often it was quoted.
        """
        originals = without_copied_passages(texts)
        return cls([_fit_vocabulary(vectoriser, originals) for vectoriser in vectorisers()])

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Read the vocabularies from a model's folder."""
        saved = json.loads((folder / _NGRAMS_FILE).read_text())
        return cls([(ngrams, np.array(idf, np.float32)) for ngrams, idf in saved])

    def save(self, folder: Path) -> None:
        """Write the vocabularies as JSON, which unlike a pickle any later version can read."""
        saved = [[ngrams, idf.tolist()] for ngrams, idf in self.vocabularies]
        (folder / _NGRAMS_FILE).write_text(json.dumps(saved))

    def transform(self, texts: Sequence[str]) -> Any:
        """Return a CSR matrix with a row for each text: the words' columns, then the characters'."""
        lower_texts = [text.lower() for text in texts]
        matrices = [
            tf_idf(lower_texts, lookup, idf)
            for lookup, (_, idf) in zip(self._lookups, self.vocabularies, strict=True)
        ]
        return sparse.hstack(matrices, format="csr")


def vectorisers(vocabularies: Sequence[Vocabulary] = ()) -> list[Any]:
    """Return scikit-learn's vectorisers of words and of characters, fitted if given vocabularies."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    common: dict[str, Any] = {
        "sublinear_tf": True,
        "dtype": np.float32,
        "max_features": _MAX_NGRAMS,
    }
    pair: list[Any] = [
        TfidfVectorizer(ngram_range=(1, 2), token_pattern=TOKEN.pattern, **common),
        TfidfVectorizer(analyzer="char_wb", ngram_range=CHARACTER_NGRAM_RANGE, **common),
    ]
    for vectoriser, (ngrams, idf) in zip(pair, vocabularies, strict=False):
        vectoriser.set_params(vocabulary=ngrams)
        vectoriser.idf_ = idf
    return pair


def _fit_vocabulary(vectoriser: Any, texts: Sequence[str]) -> Vocabulary:
    try:
        return shared_ngrams(vectoriser, texts)
    except ValueError:  # The texts share nothing, and scikit-learn wants at least one n-gram.
        return [""], np.ones(1, np.float32)
