import numpy as np
import pytest

from affectbench.core.corpus import DetectionTask
from affectbench.core.errors import Unavailable
from affectbench.core.labels import PLUTCHIK
from affectbench.models.lexicons.emoatlas import EmoAtlas
from affectbench.models.registry import detector_spec
from emoatlas_library import library
from helpers import catalog_corpus


@pytest.mark.parametrize(
    ("language", "corpora"),
    [("pt", ["stock-tweets", "brighter-ptbr"]), ("en", ["brighter-eng", "goemotions-paper"])],
)
def test_it_matches_the_library(language, corpora, real_corpora, spacy_pipelines):
    texts = [text for name in corpora for text in catalog_corpus(name).items["text"][:200]]
    texts += [
        "I got 100 😡 “angry” calls <U+1F600> ❤️",
        "A alma gêmea está a comemorar,\tapesar de tudo",
    ]
    theirs, ours = library(language), EmoAtlas(language).detect(texts)
    unsampled = 0
    for text, evidence, scores in zip(texts, ours.evidence, ours.scores, strict=True):
        words = {
            e: set(found["words"]) for e, found in theirs.emotions(text, return_words=True).items()
        }
        assert {e: set(evidence.get(e, ())) for e in PLUTCHIK} == words, text
        expected = theirs.zscores(text)
        if len(set().union(*words.values())) <= 5:
            unsampled += 1
            assert dict(zip(PLUTCHIK, scores, strict=True)) == expected, text
        else:
            assert scores == pytest.approx([expected[e] for e in PLUTCHIK], abs=0.5, rel=0.3)
    assert 300 < unsampled < len(texts)
    assert np.array_equal(EmoAtlas(language).detect(texts[::-1]).scores[::-1], ours.scores)


def test_a_blank_pipeline_is_refused(tmp_path, monkeypatch):
    import spacy

    spacy.blank("pt").to_disk(tmp_path)
    monkeypatch.setenv("AFFECTBENCH_SPACY_PT", str(tmp_path))
    with pytest.raises(Unavailable, match="has no lemmatizer"):
        detector_spec("emoatlas").resolved(DetectionTask("pt", ()))
