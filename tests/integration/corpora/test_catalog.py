import pytest

from affectbench.core.errors import Unavailable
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


def test_covid_posts_have_attributes_and_real_line_breaks():
    corpus = catalog_corpus("covid-pol")
    assert (len(corpus.items), corpus.task.emotions) == (5946, ())
    assert corpus.items["text"].str.contains("\n").any()
    assert not corpus.items["text"].str.contains("\\n", literal=True).any()
    sentiments = set(corpus.items["attributes"].str.json_path_match("$.sentiment"))
    assert sentiments == {"positive", "negative", "unclear"}


def test_the_paper_subset_of_goemotions():
    corpus = catalog_corpus("goemotions-paper")
    assert corpus.gold.sum(axis=0).tolist() == [1119, 688, 500, 1169, 1073, 856]
    assert corpus.items["attributes"].str.contains("train").sum() == 4177


def test_news_headlines_are_supplied_by_the_user(tmp_path, monkeypatch):
    monkeypatch.setenv("AFFECTBENCH_CORPUS_DIR", str(tmp_path))
    with pytest.raises(Unavailable, match=r"news-headlines\.csv"):
        catalog_corpus("news-headlines")
    (tmp_path / "news-headlines").mkdir()
    (tmp_path / "news-headlines/news-headlines.csv").write_text(
        "text;label\na;Raiva\nb;Desgosto\nc;neutro"
    )
    assert catalog_corpus("news-headlines").gold[:, 0].tolist() == [1, 0]
    assert catalog_corpus("news-headlines-paper").gold.sum(axis=1).tolist() == [1, 0, 0]
