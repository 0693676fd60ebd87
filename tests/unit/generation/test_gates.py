import json

import pytest

from affectbench.core.chat import Answer
from affectbench.generation import synthesis, translation
from affectbench.generation.request import Synthesis, Translation
from affectbench.models.registry import detector_spec

SOURCE = "I can't believe she's gone, and I miss her every single day"
GOOD = "Não acredito que ela se foi, e sinto falta d'ela todos os dias"
STORY = "A cidade amanheceu em festa depois que a nova ponte foi aberta aos moradores."


def wrapped(text):
    return json.dumps({"translation": text})


@pytest.mark.parametrize(
    ("said", "finish_reason", "rejection"),
    [
        (f"<think>hm</think>```json\n{wrapped(GOOD)}\n```", "stop", None),
        (wrapped(GOOD), "length", "cut_off"),
        (wrapped("Não acredito"), "stop", "cut_off"),
        (wrapped(" "), "stop", "empty"),
        (wrapped(SOURCE.upper()), "stop", "untranslated"),
        (
            wrapped("No puedo creer que ella se haya ido y la extraño todos los días"),
            "stop",
            "wrong_language",
        ),
        (wrapped("It is hard to accept that this woman left forever"), "stop", "wrong_language"),
        (wrapped(f"Aqui está a tradução: {GOOD}"), "stop", "commentary"),
        (wrapped(f"{GOOD} (Nota: mantive o tom)"), "stop", "commentary"),
        (wrapped(f"Übersetzung:\n\n{GOOD}"), "stop", "commentary"),
        (GOOD, "stop", "malformed"),
    ],
)
def test_translations(said, finish_reason, rejection):
    text, reason = translation.judge_answer(Answer(said, finish_reason), SOURCE, "en", "pt")
    assert reason == rejection
    assert rejection or text == GOOD


@pytest.mark.parametrize(
    ("said", "rejection"),
    [
        (
            f"**Reflexão:** vou escrever.\n\n**Notícia Final:**\n{STORY.replace(' que', chr(10) + 'que')} (14 palavras)",
            None,
        ),
        (STORY, "no_story"),
        (f"<think>Notícia final: {STORY}", "cut_off"),
        ("Notícia final: Foi bom.", "wrong_length"),
        (
            "Notícia final: The town woke up to a party after the new bridge was opened today.",
            "wrong_language",
        ),
        (f"Notícia final: {STORY}\nNota: espero ajudar", "commentary"),
        ("Notícia final: " + "a festa foi boa " * 4, "repetitive"),
    ],
)
def test_stories(said, rejection):
    spec = Synthesis(name="x", model="x", min_words=12, max_words=16)
    text, reason = synthesis.judge_answer(Answer(said, "stop"), spec)
    assert reason == rejection
    assert rejection or text == STORY


def test_fluent_text_that_says_something_else_is_rejected():
    pairs = {
        SOURCE: GOOD,
        "lol dude this game is absolute trash": "kkk cara, esse jogo é um lixo completo",
        "MY DOG DIED TODAY": "MEU CACHORRO MORREU HOJE",
        "Wow, I did not see that coming": "Nossa, por essa eu não esperava",
        "This is the scariest thing I have ever read": "Ao estar um cristal de desafio nas tarefas",
    }

    class Translator:
        def ask(self, requests, harmless):
            return [Answer(wrapped(text), "stop") for text in pairs.values()]

    spec, texts = (
        Translation(corpus="x", model="x", tries=1),
        dict(zip("abcde", pairs, strict=True)),
    )
    attempts = translation.translate(texts, "en", spec, detector_spec("llm"), Translator())
    assert [attempt.rejection for attempt in attempts] == [None, None, None, None, "unfaithful"]


def test_addresses_are_no_foreign_words():
    said = wrapped(
        "Escreva para help@shop.example.com ou veja www.shop.example.com/help, por favor"
    )
    source = "Write to help@shop.example.com or see www.shop.example.com/help, please"
    assert translation.judge_answer(Answer(said, "stop"), source, "en", "pt")[1] is None
