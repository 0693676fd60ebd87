"""Frames and explanations."""

import networkx
import pytest

from affectbench.core.errors import UserError
from affectbench.frames import wordnet
from affectbench.frames.parsing import Parser
from affectbench.frames.request import FrameSpec
from helpers import ingest_rows, rows


@pytest.fixture
def synonyms():
    if not wordnet.synonym_sets("en"):
        pytest.skip("WordNet could not be fetched; set NLTK_DATA to a folder with corpora/wordnet")


@pytest.fixture
def portuguese_synonyms(tmp_path, monkeypatch):
    """A few lines in the Open Multilingual Wordnet's format."""
    folder = tmp_path / "nltk" / "corpora" / "omw-1.4" / "por"
    folder.mkdir(parents=True, mode=0o700)
    senses = {"1-n": ["vacina", "imunizante"], "2-n": ["povo", "população", "gente"]}
    lines = [f"{sense}\tpor:lemma\t{word}" for sense, words in senses.items() for word in words]
    (folder / "wn-data-por.tab").write_text("\n".join(["# A header", *lines]), "utf-8")
    monkeypatch.setattr("nltk.data.path", [str(tmp_path / "nltk")])


def test_the_vaccine_frames_of_paper_a(
    flows, real_corpora, spacy_pipelines, portuguese_synonyms, tmp_path, monkeypatch
):
    request = FrameSpec(corpus="covid-pol", word="vacina", by="sentiment")
    frames = {row.value: row for row in flows.frame(request, output=str(tmp_path))}
    found = rows(
        "SELECT * FROM frame_emotions WHERE corpus = 'covid-pol' AND scope = 'text' AND frame_id = ANY(:ids)",
        ids=[f.frame_id for f in frames.values()],
    )
    z = {(row.value, row.emotion): row.z for row in found}
    assert z["positive", "joy"] > z["negative", "joy"]
    assert all(
        z["positive", emotion] < z["negative", emotion] for emotion in ("fear", "anger", "disgust")
    )
    positive = frames["positive"]
    assert positive.used_wordnet and 0 < positive.negative_link_share < 1
    graph = networkx.read_graphml(next(tmp_path.glob("*-positive-*.graphml")))
    assert (len(graph), graph.size()) == (positive.nodes, positive.links)
    assert any(synonym for *_, synonym in graph.edges(data="synonym"))

    monkeypatch.delattr(Parser, "networks")
    assert {row.value: row for row in flows.frame(request)} == frames


def test_any_word_and_attribute_in_english(flows, spacy_pipelines, synonyms, tmp_path):
    texts = [
        "The dogs frighten and scare small children.",
        "My dog loves sunny beaches.",
        "Cats sleep.",
    ]
    corpus = ingest_rows(
        flows, tmp_path, [{"text": t, "town": "a/b"} for t in texts], language="en"
    )
    (frame,) = flows.frame(FrameSpec(corpus=corpus, word="Dogs", by="town"))
    assert (frame.word, frame.value, frame.texts, frame.texts_with_word) == ("dog", "a/b", 3, 2)
    for fields, message in [
        ({"word": "bird"}, "holds the word"),
        ({"word": "dog", "by": "tow"}, "Did you mean 'town'"),
    ]:
        with pytest.raises(UserError, match=message):
            flows.frame(FrameSpec(corpus=corpus, synonyms=False, **fields))


def test_explanations(flows, shared, scripted):
    text = "Estou com muito medo da prova, e não estou feliz"
    table = shared.run("explain", text, "--detector", "lexicon")
    assert (
        "medo" in next(line for line in table.splitlines() if line.startswith("fear"))
        and "feliz" not in table
    )
    by_emotion = {row[0]: row[3] for row in flows.explain(text, "tfidf", trained_on="demo").rows}
    assert by_emotion["fear"][0].startswith("medo (+")
    scripted.script = lambda body: "<think>hm</think>Fear."
    explanation = flows.explain(text, scripted.detector)
    assert text in explanation.prompt and explanation.answer == "<think>hm</think>Fear."
    assert [row[0] for row in explanation.rows if row[2]] == ["fear"]


def test_lexicon_evidence_is_a_view(flows, tmp_path):
    corpus = ingest_rows(flows, tmp_path, [{"text": "Estamos felizes"}, {"text": "uma mesa"}])
    flows.benchmark(corpus, ["lexicon"])
    assert rows(
        "SELECT item_id, word FROM lexicon_evidence WHERE corpus = :c AND emotion = 'joy'", c=corpus
    ) == [("1", "feliz")]
