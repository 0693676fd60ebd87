"""From a text to its forma mentis network: content words, linked when they are near in syntax."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import combinations
from typing import Any

from ..models import spacy_pipelines
from ..models.lexicons import nrc
from ..models.lexicons.emoatlas import clean
from ..models.lexicons.negation import NEGATIONS
from ..models.spacy_batches import BATCH_SIZE, ParallelBatches
from ..workspace.side_processes import serve

_CONTENT_TAGS = frozenset({"VERB", "AUX", "NOUN", "PROPN", "ADJ", "NUM", "PRON", "ADV"})
_PRONOUNS = {
    "pt": {"eu", "tu", "ele", "ela", "nós", "vós", "eles", "elas"},
    "en": {"i", "me", "you", "he", "his", "she", "her", "it", "we", "us", "they", "them"},
}
_COMPLEMENTS = ("acomp", "attr", "xcomp")
_TEXTS_AT_ONCE = 32 * BATCH_SIZE

Edge = tuple[str, str]
"""Two different words, in sorted order."""


def negation_prefix(language: str) -> str:
    """Return the prefix that marks a negated word for which no antonym is used."""
    return "não-" if language == "pt" else "not-"


@dataclass(frozen=True, slots=True)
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
        self.is_stop_lemma = cache(partial(_starts_with_stop_word, self.nlp))
        arguments = json.dumps([language, max_distance, keep])
        self.batches = ParallelBatches(self.nlp, [__name__, arguments])
        self._interned: dict[Any, Any] = {}

    def networks(self, texts: Sequence[str]) -> Iterator[Network]:
        """Yield the network of each text, from a single parse of it."""
        for start in range(0, len(texts), _TEXTS_AT_ONCE):
            part = texts[start : start + _TEXTS_AT_ONCE]
            for words, links, lemmas in self.batches.map(self.parse, part):
                # Pairs come back from a side process as lists.
                pairs = (self._intern(map(tuple, each)) for each in (links, lemmas))
                yield Network(self._intern(words), *pairs)

    def parse(self, texts: Iterable[str]) -> list[tuple[list[Any], ...]]:
        """Return the fields of each text's `Network`, in a form that can be written as JSON."""
        fields = []
        for document in self.nlp.pipe(map(clean, texts), batch_size=BATCH_SIZE):
            tokens = list(document)
            negations = [token for token in tokens if self._is_negation(token)]
            negated = {target.i for negation in negations for target in _negation_scope(negation)}
            content = [token for token in tokens if self._is_content_word(token)]
            words = [
                self._negate(token.lemma_) if token.i in negated else token.lemma_
                for token in content
            ]
            lemmas = [(token.text, token.lemma_) for token in tokens]
            fields.append((words, self._links(tokens, content), lemmas))
        return fields

    def _intern(self, values: Iterable[Any]) -> list[Any]:
        """Return the values, with one object for all equal ones, so that networks share memory."""
        return [self._interned.setdefault(value, value) for value in values]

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


def _starts_with_stop_word(nlp: Any, lemma: str) -> bool:
    return any(token.is_stop for token in nlp.make_doc(lemma)[:1])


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


if __name__ == "__main__":  # A side process runs this module.
    serve(lambda: Parser(*json.loads(sys.argv[1])).parse)
