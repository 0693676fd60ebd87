import pytest

from affectbench.core.corpus import DetectionTask
from affectbench.models.lexicons.lexicon import Lexicon
from affectbench.models.registry import detector_spec


def evidence(text, language="pt", reference="lexicon"):
    return Lexicon(detector_spec(reference), DetectionTask(language, ())).detect([text]).evidence[0]


@pytest.mark.parametrize(
    ("text", "language", "joy"),
    [
        ("Estamos FELIZES!", "pt", True),
        ("Não estou feliz", "pt", False),
        ("Não choveu, estou feliz", "pt", True),
        ("nunca fui feliz", "pt", False),
        ("I am happy", "en", True),
        ("I wasn’t happy", "en", False),
        *(
            (f"I {no} feel happy", "en", False)
            for no in ("don´t", "don`t", "don t", "dont", "wouldnt", "hardly")
        ),
        ("she isnt happy today", "en", False),
        ("I cant enjoy this trip", "en", False),
        ("nobody is happy here", "en", False),
        ("rock n roll makes me happy", "en", True),
        ("an t-shirt, happy", "en", True),
        *(
            (f"{no} está feliz", "pt", False)
            for no in ("n", "Ninguém", "ngm", "naum", "nãooo", "nada")
        ),
        ("num dia feliz", "pt", True),
        ("not rich but happy", "en", True),
        ("olha isso 😂", "pt", True),
        ("https://example.org/feliz @feliz", "pt", False),
    ],
)
def test_lemmas_negation_and_emojis(text, language, joy):
    assert ("joy" in evidence(text, language)) == joy


@pytest.mark.parametrize(
    ("emojis", "emotions"),
    [
        ("💓 💗 ❤️ ❤ 🖤 ❤️‍🔥 😍 😂 👏🏽", {"joy"}),
        ("💔 😭 😢 😿", {"sadness"}),
        ("😡 🤬 👿 🖕🏻", {"anger"}),
        ("😱 😨", {"fear"}),
        ("🤮 👎🏿", {"disgust"}),
        ("🔥 🐍 🕷️ ⚫ 🦈 🚨 💰 🇹🇷 😮‍💨", set()),
    ],
)
def test_an_emoji_means_what_it_shows_and_not_the_words_of_its_name(emojis, emotions):
    for emoji in emojis.split():
        assert set(evidence(f"see you tonight {emoji}", "en")) == emotions, emoji


def test_a_users_lexicon_with_phrases_and_word_boundaries(tmp_path):
    (tmp_path / "words.yaml").write_text("Alegria: [de boa]\nsaudade: [falta]", "utf-8")
    reference = f"lexicon,lexicon={tmp_path / 'words.yaml'}"
    assert evidence("Tô de boa, sinto faltas", "pt", reference)["joy"] == ["de boa"]
    assert evidence("que falta", "xx", reference) == {"saudade": ["falta"]}
    assert evidence("cidade boa no asfalto", "pt", reference) == {}


def test_more_words_score_higher():
    lexicon = Lexicon(detector_spec("lexicon"), DetectionTask("en", ()))
    none, one, two = lexicon.detect(["table", "happy", "happy and cheerful"]).scores[:, 4]
    assert 0 == none < one < two < 1
