import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from affectbench.models.supervised.ngrams import NGrams, vectorisers
from affectbench.models.supervised.tfidf import shared_ngrams
from helpers import demo_rows

ODD = ["İSTANBUL ΟΔΟΣ straße", "a\x1fb\u2003c\n\nd", "😡😡!! x", "kk" * 40, "", " "]
TEXTS = [row["text"] for row in demo_rows(60)] + ODD
WORDS = sorted({word for text in TEXTS for word in text.split(" ")})


@pytest.fixture(scope="module")
def fitted(tmp_path_factory):
    """With rare n-grams, as stored models may have; fitted; read back; and sharing nothing."""
    parts = [part.fit(TEXTS) for part in vectorisers()]
    rare = NGrams([(part.get_feature_names_out().tolist(), part.idf_) for part in parts])
    usual = NGrams.fit(TEXTS)
    folder = tmp_path_factory.mktemp("ngrams")
    usual.save(folder)
    return rare, usual, NGrams.load(folder), NGrams.fit(["a", "b"])


@given(st.lists(st.lists(st.sampled_from(WORDS) | st.text(max_size=3)).map(" ".join), max_size=5))
def test_the_features_are_exactly_scikit_learns(fitted, texts):
    for ngrams in fitted:
        ours = ngrams.transform([*texts, *ODD])
        theirs = sparse.hstack(
            [part.transform([*texts, *ODD]) for part in vectorisers(ngrams.vocabularies)],
            format="csr",
        )
        assert (ours != theirs).nnz == 0 and (ours.dtype, ours.indices.dtype) == (
            theirs.dtype,
            theirs.indices.dtype,
        )


@pytest.mark.parametrize("most", [200_000, 50])
def test_the_vocabulary_and_its_weights_are_exactly_scikit_learns(most):
    for part in vectorisers():
        ngrams, idf = shared_ngrams(part.set_params(max_features=most), TEXTS + ODD)
        part.set_params(min_df=2).fit(TEXTS + ODD)
        assert (ngrams, idf.tolist()) == (part.get_feature_names_out().tolist(), part.idf_.tolist())
