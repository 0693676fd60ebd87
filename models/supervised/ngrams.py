"""Word and character n-grams."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Self

import numpy as np
from scipy import sparse

from ...core.errors import UserError
from ...core.specs import Formerly
from .counting import CHARACTERS, TOKEN, CharacterColumns, shared_ngrams, tf_idf, word_columns
from .quotations import original_parts

_MOST_NGRAMS = 200_000
RareNGrams = Annotated[bool, Formerly(True)]
"""The type of the field that also keeps the n-grams that only one text has."""
WHAT_NGRAMS_REVEAL = (
    "It lists the words, the pairs of words and the runs of 2 to 5 characters that two or more "
    "different training texts share, with how common each is and which emotions it goes with. "
    "A name or a number that several texts hold is among them. Retweets and quotations of a "
    "training text do not count as other texts."
)


def check_no_rare_ngrams(name: str, rare_ngrams: bool) -> None:
    if rare_ngrams:
        raise UserError(f"{name} keeps words that only one text has. Leave out rare_ngrams=true.")


Table = tuple[list[str], np.ndarray]
"""N-grams in the order of their columns, and their inverse document frequencies."""


def vectorisers(tables: Sequence[Table] = ()) -> list[Any]:
    """scikit-learn's, for words and for characters. They are fitted if they get their tables."""
    from sklearn.feature_extraction.text import TfidfVectorizer

    common: dict[str, Any] = {
        "sublinear_tf": True,
        "dtype": np.float32,
        "max_features": _MOST_NGRAMS,
    }
    parts: list[Any] = [
        TfidfVectorizer(ngram_range=(1, 2), token_pattern=TOKEN.pattern, **common),
        TfidfVectorizer(analyzer="char_wb", ngram_range=CHARACTERS, **common),
    ]
    for part, (ngrams, idf) in zip(parts, tables, strict=False):
        part.set_params(vocabulary=ngrams).idf_ = idf
    return parts


def _shared_table(vectoriser: Any, texts: Sequence[str]) -> Table:
    try:
        return shared_ngrams(vectoriser, texts)
    except ValueError:  # They share nothing, and scikit-learn wants one n-gram at least.
        return [""], np.ones(1, np.float32)


class NGrams:
    """TF-IDF of word 1-2 grams and character 2-5 grams. Only fitting imports scikit-learn."""

    tables: list[Table]

    def _take(self, tables: list[Table]) -> Self:
        words, characters = ({ngram: at for at, ngram in enumerate(own)} for own, _ in tables)
        self.tables, self._columns = tables, (word_columns(words), CharacterColumns(characters))
        return self

    def fit_transform(self, texts: Sequence[str], keep_rare: bool = False) -> Any:
        """What only one text has would give that text away, however often it was quoted."""
        parts = vectorisers()
        if keep_rare:
            parts[1].min_df = 2 if len(texts) > 100 else 1
            counts = sparse.hstack([part.fit_transform(texts) for part in parts], format="csr")
            self._take([(part.get_feature_names_out().tolist(), part.idf_) for part in parts])
            return counts
        different = original_parts(texts)
        return self._take([_shared_table(part, different) for part in parts]).transform(texts)

    def transform(self, texts: Sequence[str]) -> Any:
        lower, parts = (
            [text.lower() for text in texts],
            zip(self._columns, self.tables, strict=True),
        )
        return sparse.hstack([tf_idf(lower, own, idf) for own, (_, idf) in parts], format="csr")

    def save(self, folder: Path) -> None:
        # Plain data, not a pickle, so that any later scikit-learn can read it.
        saved = [[ngrams, idf.tolist()] for ngrams, idf in self.tables]
        (folder / "ngrams.json").write_text(json.dumps(saved))

    @classmethod
    def load(cls, folder: Path) -> Self:
        saved = json.loads((folder / "ngrams.json").read_text())
        return cls()._take([(ngrams, np.array(idf, np.float32)) for ngrams, idf in saved])
