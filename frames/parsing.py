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

_CONTENT_TAGS = frozenset({"VERB", "AUX", "NOUN", "PROPN", "ADJ", "NUM", "PRON", "ADV"})
_PRONOUNS = {
    "pt": {"eu", "tu", "ele", "ela", "nós", "vós", "eles", "elas"},
    "en": {"i", "me", "you", "he", "his", "she", "her", "it", "we", "us", "they", "them"},
}
_COMPLEMENTS = ("acomp", "attr", "xcomp")

Edge = tuple[str, str]
"""Two different words, in sorted order."""


def negation_prefix(language: str) -> str:
    """Return the prefix that marks a negated word for which no antonym is used."""
    return "não-" if language == "pt" else "not-"


@dataclass(frozen=True)
class Network:
    """The content words of one text, and the links between them."""

    words: list[str]
    """The content words in order: lemmas, or their opposites where they are negated."""
    links: list[tuple[int, int]]
    """Pairs of positions in `words`."""
    lemmas: list[tuple[str, str]]
    """Every token of the text, with its lemma."""

    def edges(self) -> set[Edge]:
        """Return the distinct pairs of linked words, without links of a word to itself."""
        pairs = ((self.words[a], self.words[b]) for a, b in self.links)
        return {(min(pair), max(pair)) for pair in pairs if pair[0] != pair[1]}


class Parser:
    """Builds networks from spaCy's dependency parses.

    Args:
        language: The language of the texts.
        max_distance: The most dependency steps between two linked words.
        keep: The word under study. It always counts as a content word.
    """

    def __init__(self, language: str, max_distance: int = 3, keep: str | None = None) -> None:
        self.nlp = spacy_pipelines.load(language, exclude=("ner", "senter"))
        self.max_distance = max_distance
        self.keep = keep
        self.pronouns = _PRONOUNS.get(language, set())
        self.negations = NEGATIONS.get(language, set())
        self.antonyms = nrc.antonyms(language)
        self.negation_prefix = negation_prefix(language)
        self.is_stop_lemma = lru_cache(maxsize=None)(self._starts_with_stop_word)

    def networks(self, texts: Iterable[str]) -> Iterator[Network]:
        """Yield the network of each text, from a single parse of it."""
        for document in self.nlp.pipe(map(clean, texts), batch_size=64):
            tokens = list(document)
            negations = [token for token in tokens if self._is_negation(token)]
            negated = {target.i for negation in negations for target in _negation_scope(negation)}
            content = [token for token in tokens if self._is_content_word(token)]
            yield Network(
                words=[
                    self._negate(token.lemma_) if token.i in negated else token.lemma_
                    for token in content
                ],
                links=self._links(tokens, content),
                lemmas=[(token.text, token.lemma_) for token in tokens],
            )

    def _starts_with_stop_word(self, lemma: str) -> bool:
        return any(token.is_stop for token in self.nlp.make_doc(lemma)[:1])

    def _is_negation(self, token: Any) -> bool:
        # The Portuguese parser has no `neg` label, so the words themselves are looked for.
        return token.dep_ == "neg" or token.text in self.negations

    def _negate(self, lemma: str) -> str:
        """Return a lemma's antonym or, if it has none, the lemma with the negation prefix."""
        # The word under study keeps its own name, so that its denial stays visible.
        if lemma in self.antonyms and lemma != self.keep:
            return self.antonyms[lemma]
        return self.negation_prefix + lemma

    def _is_content_word(self, token: Any) -> bool:
        text = token.text
        if self.keep in (text, token.lemma_) or text in self.pronouns:
            return True
        return (
            token.pos_ in _CONTENT_TAGS
            and len(text) > 2
            and not (token.is_stop or self.is_stop_lemma(token.lemma_) or self._is_negation(token))
            and not (token.like_url or re.search("^@|[0-9]", text))
        )

    def _links(self, tokens: list[Any], content: list[Any]) -> list[tuple[int, int]]:
        """Return the pairs of positions in `content` that are within `max_distance` in the tree.

        Two words are as far apart as the sum of their steps up to a common ancestor.
        """
        heads = [token.head.i for token in tokens]
        # For each token, the content words at or below it, each with its steps up to that token.
        descendants: dict[int, list[tuple[int, int]]] = {}
        for position, token in enumerate(content):
            ancestor = token.i
            for steps in range(self.max_distance + 1):
                descendants.setdefault(ancestor, []).append((position, steps))
                if heads[ancestor] == ancestor:
                    break
                ancestor = heads[ancestor]
        links = {
            (a, b)
            for relatives in descendants.values()
            for (a, steps_a), (b, steps_b) in combinations(relatives, 2)
            if steps_a + steps_b <= self.max_distance
        }
        return sorted(links)


def _negation_scope(negation: Any) -> list[Any]:
    """Return the tokens whose meaning a negation reverses."""
    objects = [child for child in negation.children if child.dep_ in ("pobj", "pcomp")]
    if objects:
        return objects  # As in "without fear".
    head = negation.head
    complements = [child for child in head.children if child.dep_ in _COMPLEMENTS]
    # In "is not safe" and "não parece segura", it is the complement that is denied.
    denied = [child for child in complements if head.pos_ == "AUX" or child.pos_ == "ADJ"]
    return denied or [head]
