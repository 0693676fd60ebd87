import tracemalloc

import joblib
import numpy as np
import pytest

from affectbench.frames.frame import _expected_weights, build_frame
from affectbench.frames.parsing import Network, Parser
from affectbench.frames.request import FrameSpec
from affectbench.models.lexicons.negation import NEGATIONS
from emoatlas_library import library
from helpers import catalog_corpus

REQUEST = FrameSpec(corpus="x", word="vacina")


@pytest.fixture(scope="module")
def parsers(spacy_pipelines):
    return {language: Parser(language) for language in ("pt", "en")}


@pytest.mark.parametrize(("language", "corpus"), [("pt", "brighter-ptbr"), ("en", "brighter-eng")])
def test_edges_equal_the_librarys_on_sentences_without_negation(
    parsers, real_corpora, language, corpus
):
    parser, theirs, compared = parsers[language], library(language), 0
    for text in catalog_corpus(corpus).items["text"][:150]:
        document = parser.nlp(text.lower())
        plain = not any(
            t.text in NEGATIONS[language] or t.dep_ == "neg" or t.like_url or "@" in t.text
            for t in document
        )
        if plain and len(list(document.sents)) == 1 and '"' not in text:
            (ours,) = parser.networks([text])
            assert ours.edges() == set(
                theirs.formamentis_network(text, semantic_enrichment="").edges
            ), text
            compared += bool(ours.edges())
    assert compared >= 20


@pytest.mark.parametrize(
    ("language", "plain", "negated", "word"),
    [
        ("pt", "A vacina é segura.", "A vacina não é segura.", "seguro"),
        ("pt", "A vacina sempre funciona.", "A vacina nunca funciona.", "funcionar"),
        (
            "pt",
            "A vacina protege e cura doentes.",
            "A vacina não protege nem cura doentes.",
            "curar",
        ),
        ("pt", "Tomei a vacina com medo.", "Tomei a vacina sem medo.", "medo"),
        ("en", "The vaccine is safe.", "The vaccine isn't safe.", "safe"),
        ("en", "She took the vaccine with fear.", "She took the vaccine without fear.", "fear"),
    ],
)
def test_negation_turns_a_word_round(parsers, language, plain, negated, word):
    before, after = parsers[language].networks([plain, negated])
    assert word in before.words and word not in after.words
    assert {"vacina", "vaccine"} & set(after.words) and len(after.edges()) == len(before.edges())


def pair(a, b):
    return Network([a, b], [(0, 1)], [(a, a), (b, b)])


def test_the_filter_keeps_links_that_are_heavy_and_above_chance():
    networks = [pair("vacina", "esperança")] * 10 + [pair("vacina", "coisa")] * 10
    networks += [pair("vacina", f"raro{n}") for n in range(10)] + [
        pair("coisa", f"outro{n}") for n in range(200)
    ]
    networks += [pair("longe", "distante")] * 50
    frame = build_frame("all", networks, "vacina", "pt", REQUEST, {})
    assert frame.unfiltered_links == 12
    assert ("esperança", "vacina", 10, "positive") in frame.edges.select(
        "source", "target", "weight", "valence"
    ).rows()
    assert not {"coisa", "longe"} & set(
        frame.nodes["word"]
    )  # As frequent as chance; not a neighbour.
    assert frame.edges.equals(build_frame("all", networks, "vacina", "pt", REQUEST, {}).edges)


def test_reshuffling_gives_the_weight_that_arithmetic_expects():
    networks = [pair("a", "b")] * 30 + [pair("c", "d")] * 70
    (weight,) = _expected_weights(
        networks, [("a", "b")], REQUEST.model_copy(update={"shuffles": 400})
    )
    assert np.isclose(weight, 100 * 2 * (30 / 200) * (30 / 199), rtol=0.08)


def test_one_long_word_does_not_multiply_the_memory_of_reshuffling():
    networks = [pair("a", "b")] * 1000 + [pair("a", "ha" * 5000)]
    tracemalloc.start()
    try:
        _expected_weights(networks, [("a", "b")], REQUEST)
        _, peak_bytes = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak_bytes < 10 * 2**20


def test_networks_share_their_equal_parts(parsers):
    first, second = parsers["en"].networks(["The vaccine saves lives."] * 2)
    for part in ("words", "links", "lemmas"):
        assert getattr(first, part)[0] is getattr(second, part)[0]


@pytest.mark.skipif(joblib.cpu_count() < 2, reason="it needs two cores")
def test_more_processes_parse_as_one_does(real_corpora, spacy_pipelines, monkeypatch):
    texts = [*catalog_corpus("brighter-eng").items["text"][:500], "it is not 'very' safe"]
    parser = Parser("en", max_distance=2, keep="very")
    alone = list(parser.networks(texts))
    assert "very" in alone[-1].words

    done_here, own_work = [], parser.parse
    monkeypatch.setattr(parser, "parse", lambda t: done_here.extend(t) or own_work(t))
    processes = parser.batches.use_more_cores()
    processes.wait_until_loaded()
    assert list(parser.networks(texts)) == alone and len(done_here) < len(texts)
    processes.end()


def test_the_reason_is_given_when_wordnet_cannot_be_fetched(monkeypatch, notices):
    import nltk

    from affectbench.frames.wordnet import synonym_sets

    def refused(*_, **options):
        if options.get("raise_on_error"):
            raise ValueError("a proxy is configured")

    monkeypatch.setattr(nltk, "download", refused)
    assert synonym_sets("nl") is None and "a proxy is configured" in notices[-1]
