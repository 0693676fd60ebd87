"""A word's frame in a group of texts: its neighbours, filtered against chance, and their emotions."""

from collections import Counter
from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import polars as pl

from ..core.labels import PLUTCHIK
from ..models.lexicons import nrc
from ..models.lexicons.emoatlas import NullModel
from .parsing import Edge, Network, negation_prefix
from .request import FrameSpec

_MIN_RATIO_TO_CHANCE = 2
_OPPOSITE_VALENCE = {"positive": "negative", "negative": "positive"}
_NODE_COLUMNS = {"word": str, "valence": str, "strength": int}
_EDGE_COLUMNS = {
    "source": str,
    "target": str,
    "weight": int,
    "expected_weight": float,
    "synonym": bool,
    "valence": str,
}


@dataclass(frozen=True)
class Frame:
    """A word's semantic frame in one group of texts."""

    group: str
    lemma: str
    texts: int
    texts_with_word: int
    unfiltered_links: int
    """The number of edges among the word and its neighbours, before any were filtered out."""
    nodes: pl.DataFrame
    """Columns: word, valence, and strength, which is the summed weight of the word's edges."""
    edges: pl.DataFrame
    """Columns: source, target, weight (in texts), expected_weight, synonym and valence."""
    emotions: pl.DataFrame
    """Columns: scope (frame or text), emotion, words (their number) and z."""


def lemma_of(word: str, networks: Sequence[Network]) -> str | None:
    """Return the word if it occurs as a lemma, else its most common lemma. None if it is absent."""
    counts = Counter(
        lemma for network in networks for token, lemma in network.lemmas if word in (token, lemma)
    )
    if word in counts:
        return word
    return counts.most_common(1)[0][0] if counts else None


def build_frame(
    group: str,
    networks: Sequence[Network],
    lemma: str,
    language: str,
    request: FrameSpec,
    senses: Mapping[str, set[str]],
) -> Frame:
    """Build a word's frame from the networks of a group's texts.

    Of the edges among the word and its neighbours, it keeps those in the top quartile of weight
    that weigh at least twice what they would by chance.

    Args:
        group: The name of the group.
        networks: The network of each of its texts.
        lemma: The word's lemma.
        language: The language of the texts.
        request: It gives the number of shuffles and their seed.
        senses: The WordNet senses of each word. If it is empty, no synonyms are linked.
    """
    weights, synonym_edges = _count_edges(networks, senses)
    neighbourhood = {word for edge in weights if lemma in edge for word in edge}
    candidates = sorted(edge for edge in weights if neighbourhood.issuperset(edge))
    heavy = _top_quartile(candidates, weights)
    expected = dict(zip(heavy, _expected_weights(networks, heavy, request), strict=True))
    kept = [edge for edge in heavy if weights[edge] >= _MIN_RATIO_TO_CHANCE * expected[edge]]

    strengths = Counter({lemma: 0} if candidates else {})
    for edge in kept:
        strengths.update(dict.fromkeys(edge, weights[edge]))
    valences = {word: _word_valence(word, language) for word in strengths}
    node_rows = [(word, valences[word], strength) for word, strength in strengths.items()]
    edge_rows = []
    for edge in kept:
        valence = _edge_valence({valences[word] for word in edge})
        edge_rows.append((*edge, weights[edge], expected[edge], edge in synonym_edges, valence))

    all_lemmas = {token_lemma for network in networks for _, token_lemma in network.lemmas}
    return Frame(
        group=group,
        lemma=lemma,
        texts=len(networks),
        texts_with_word=sum(lemma in network.words for network in networks),
        unfiltered_links=len(candidates),
        nodes=pl.DataFrame(node_rows, _NODE_COLUMNS, orient="row"),
        edges=pl.DataFrame(edge_rows, _EDGE_COLUMNS, orient="row"),
        emotions=_emotion_profiles({"frame": strengths.keys(), "text": all_lemmas}, language),
    )


def _count_edges(
    networks: Sequence[Network], senses: Mapping[str, set[str]]
) -> tuple[Counter[Edge], set[Edge]]:
    """Return the number of texts that have each edge, and the edges that join synonyms."""
    weights: Counter[Edge] = Counter()
    synonym_edges: set[Edge] = set()
    for network in networks:
        in_wordnet = sorted(senses.keys() & set(network.words))
        synonyms = {(a, b) for a, b in combinations(in_wordnet, 2) if senses[a] & senses[b]}
        weights.update(network.edges() | synonyms)
        synonym_edges |= synonyms
    return weights, synonym_edges


def _top_quartile(edges: list[Edge], weights: Mapping[Edge, int]) -> list[Edge]:
    """Return the edges above the upper quartile of weight or, if there are none, those at it."""
    if not edges:
        return []
    quartile = np.percentile([weights[edge] for edge in edges], 75)
    # Most edges weigh 1, so counting ties with the quartile would let nearly all of them through.
    above = [edge for edge in edges if weights[edge] > quartile]
    return above or [edge for edge in edges if weights[edge] == quartile]


def _expected_weights(
    networks: Sequence[Network], edges: list[Edge], request: FrameSpec
) -> list[float]:
    """Estimate each edge's weight by chance, with a permutation null model.

    The words of all texts are shuffled over the same syntactic links, and the weights are averaged
    over `request.shuffles` shuffles. The edges must be sorted.
    """
    if not edges:
        return []
    all_words = [word for network in networks for word in network.words]
    # A numpy array of the words would give each of them the space of the longest.
    vocabulary = {word: number for number, word in enumerate(sorted(set(all_words)))}
    word_ids = np.array([vocabulary[word] for word in all_words], np.int64)
    offsets = np.cumsum([0, *(len(network.words) for network in networks)])
    # For each link: its text, and the positions of its two ends in `all_words`.
    link_texts = np.repeat(np.arange(len(networks)), [len(network.links) for network in networks])
    ends = (end for network in networks for link in network.links for end in link)
    link_ends = np.fromiter(ends, np.int64).reshape(-1, 2) + offsets[link_texts, None]

    def pair_codes(pairs: np.ndarray) -> np.ndarray:
        return pairs[:, 0] * len(vocabulary) + pairs[:, 1]

    # Ascending, as the edges are sorted, so that they can be searched.
    edge_codes = pair_codes(np.array([(vocabulary[a], vocabulary[b]) for a, b in edges]))
    random = np.random.RandomState(request.seed)
    total = np.zeros(len(edges))
    for _ in range(request.shuffles):
        codes = pair_codes(np.sort(random.permutation(word_ids)[link_ends], axis=1))
        nearest_edge = np.minimum(np.searchsorted(edge_codes, codes), len(edges) - 1)
        is_match = edge_codes[nearest_edge] == codes
        once_per_text = np.unique(link_texts[is_match] * len(edges) + nearest_edge[is_match])
        total += np.bincount(once_per_text % len(edges), minlength=len(edges))
    return (total / request.shuffles).tolist()


def _emotion_profiles(words_by_scope: Mapping[str, Set[str]], language: str) -> pl.DataFrame:
    """Return, for each scope and emotion, the number of its words and EmoAtlas's z-score."""
    null_model = NullModel(language)
    rows = []
    for scope, words in words_by_scope.items():
        counts = null_model.counts(words & null_model.lexicon.keys()).tolist()
        z_scores = null_model.z_scores(words).tolist()
        rows += [(scope, *row) for row in zip(PLUTCHIK, counts, z_scores, strict=True)]
    return pl.DataFrame(rows, ["scope", "emotion", "words", "z"], orient="row")


def _word_valence(word: str, language: str) -> str:
    """Return a word's valence in the NRC lexicon, reversed if the word is negated."""
    unnegated = word.removeprefix(negation_prefix(language))
    valence = nrc.valences(language).get(unnegated, "neutral")
    return valence if unnegated == word else _OPPOSITE_VALENCE.get(valence, valence)


def _edge_valence(end_valences: set[str]) -> str:
    """Return "contrast" if an edge's ends have two valences besides neutral, else their valence."""
    charged = end_valences - {"neutral"}
    return "contrast" if len(charged) == 2 else next(iter(charged), "neutral")
