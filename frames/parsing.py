"""From a text to its forma mentis network: content words, linked when they are near in syntax."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Any

from ..models import spacy_pipelines
from ..models.lexicons import nrc
from ..models.lexicons.emoatlas import clean
from ..models.lexicons.negation import NEGATIONS

_CONTENT = frozenset({"VERB", "AUX", "NOUN", "PROPN", "ADJ", "NUM", "PRON", "ADV"})
_PRONOUNS = {
    "pt": {"eu", "tu", "ele", "ela", "nós", "vós", "eles", "elas"},
    "en": {"i", "me", "you", "he", "his", "she", "her", "it", "we", "us", "they", "them"},
}
_COMPLEMENTS = ("acomp", "attr", "xcomp")


def negation_prefix(language: str) -> str:
    return "não-" if language == "pt" else "not-"


@dataclass(frozen=True)
class Network:
    words: list[str]
    """The content words in order: lemmas, or their opposites where they are negated."""
    links: list[tuple[int, int]]
    """Pairs of places in `words`."""
    lemmas: list[tuple[str, str]]
    """Every token of the text, with its lemma."""

    def edges(self) -> set[tuple[str, str]]:
        pairs = ((self.words[a], self.words[b]) for a, b in self.links)
        return {(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]}


class Parser:
    def __init__(self, language: str, max_distance: int = 3, keep: str | None = None) -> None:
        self.nlp = spacy_pipelines.load(language, exclude=("ner", "senter"))
        self.max_distance, self.keep = max_distance, keep
        self.pronouns, self.negations = (
            _PRONOUNS.get(language, set()),
            NEGATIONS.get(language, set()),
        )
        self.antonyms, self.prefix = nrc.antonyms(language), negation_prefix(language)
        self.is_stop = lru_cache(maxsize=None)(
            lambda lemma: any(t.is_stop for t in self.nlp.make_doc(lemma)[:1])
        )

    def networks(self, texts: Iterable[str]) -> Iterator[Network]:
        """Parses each text once."""
        for document in self.nlp.pipe(map(clean, texts), batch_size=64):
            tokens = list(document)
            negated = {
                target.i for token in tokens if self._negates(token) for target in _scope(token)
            }
            kept = [token for token in tokens if self._is_content(token)]
            words = [self._opposite(t.lemma_) if t.i in negated else t.lemma_ for t in kept]
            yield Network(words, self._links(tokens, kept), [(t.text, t.lemma_) for t in tokens])

    def _negates(self, token: Any) -> bool:
        # The Portuguese parser has no `neg` label, so the words themselves are looked for.
        return token.dep_ == "neg" or token.text in self.negations

    def _opposite(self, lemma: str) -> str:
        # The word under study keeps its own name, so that its denial stays visible.
        return (
            self.antonyms[lemma]
            if lemma in self.antonyms and lemma != self.keep
            else self.prefix + lemma
        )

    def _is_content(self, token: Any) -> bool:
        text = token.text
        if self.keep in (text, token.lemma_) or text in self.pronouns:
            return True
        return (
            token.pos_ in _CONTENT
            and len(text) > 2
            and not (token.is_stop or self.is_stop(token.lemma_) or self._negates(token))
            and not (token.like_url or re.search("^@|[0-9]", text))
        )

    def _links(self, tokens: list[Any], kept: list[Any]) -> list[tuple[int, int]]:
        """Two words are as far apart as the sum of their steps up to a common ancestor."""
        heads = [token.head.i for token in tokens]
        below: dict[int, list[tuple[int, int]]] = {}
        for place, token in enumerate(kept):
            ancestor = token.i
            for steps in range(self.max_distance + 1):
                below.setdefault(ancestor, []).append((place, steps))
                if heads[ancestor] == ancestor:
                    break
                ancestor = heads[ancestor]
        pairs = (pair for group in below.values() for pair in combinations(group, 2))
        return sorted({(a, b) for (a, up), (b, down) in pairs if up + down <= self.max_distance})


def _scope(negation: Any) -> list[Any]:
    """The words whose meaning a negation turns round."""
    if objects := [child for child in negation.children if child.dep_ in ("pobj", "pcomp")]:
        return objects  # "without fear"
    head = negation.head
    complements = [child for child in head.children if child.dep_ in _COMPLEMENTS]
    # In "is not safe" and "não parece segura", it is the complement that is denied.
    described = [child for child in complements if head.pos_ == "AUX" or child.pos_ == "ADJ"]
    return described or [head]
