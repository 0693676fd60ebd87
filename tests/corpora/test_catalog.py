import pytest

from helpers import catalog_corpus

pytestmark = pytest.mark.usefixtures("real_corpora")


@pytest.mark.parametrize(
    ("name", "splits", "emotions", "single_label"),
    [
        ("stock-tweets", {None: 4277}, 8, False),
        ("stock-tweets-paper", {None: 2339}, 8, False),
        ("brighter-ptbr", {"train": 2226, "dev": 200, "test": 2226}, 6, False),
        ("brighter-eng", {"train": 2768, "dev": 116, "test": 2767}, 5, False),
        ("goemotions", {"train": 43410, "dev": 5426, "test": 5427}, 28, False),
        ("goemotions-ekman", {"train": 43410, "dev": 5426, "test": 5427}, 6, False),
        ("goemotions-paper", {None: 5242}, 6, False),
        ("dair-emotion", {"train": 16000, "dev": 2000, "test": 2000}, 6, True),
        ("dair-emotion-paper", {"train": 2000, "test": 16000}, 6, True),
    ],
)
def test_counts(name, splits, emotions, single_label):
    corpus = catalog_corpus(name)
    assert dict(corpus.items["split"].value_counts().rows()) == splits
    assert (len(corpus.task.emotions), corpus.task.single_label) == (emotions, single_label)
    assert corpus.credit and corpus.terms


def test_undecided_labels_are_masked_unless_the_paper_is_followed():
    assert (catalog_corpus("stock-tweets").gold == -1).any()
    paper = catalog_corpus("stock-tweets-paper").gold
    assert paper.min() == 0
    assert paper.sum(axis=0).tolist() == [169, 387, 450, 136, 261, 282, 291, 478]
