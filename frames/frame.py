"""A word's frame in a group of texts: its neighbours, filtered against chance, and their emotions."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

import numpy as np
import polars as pl

from ..core.labels import PLUTCHIK
from ..models.lexicons import nrc
from ..models.lexicons.emoatlas import NullModel
from .parsing import Network, negation_prefix
from .request import FrameRequest
from .result import Frame

_LEAST_GAIN_OVER_CHANCE = 2
_OPPOSITE = {"positive": "negative", "negative": "positive"}


def lemma_of(word: str, networks: Sequence[Network]) -> str | None:
    """The lemma that the word most often has in these texts."""
    found = Counter(lemma for n in networks for text, lemma in n.lemmas if word in (text, lemma))
    return word if word in found else next((lemma for lemma, _ in found.most_common(1)), None)


def build_frame(
    group: str,
    networks: Sequence[Network],
    lemma: str,
    language: str,
    request: FrameRequest,
    senses: Mapping[str, set[str]],
) -> Frame:
    weights, synonyms = Counter[tuple[str, str]](), set[tuple[str, str]]()
    for network in networks:
        known = sorted(senses.keys() & set(network.words))
        alike = {(a, b) for a, b in combinations(known, 2) if senses[a] & senses[b]}
        weights.update(network.edges() | alike)
        synonyms |= alike
    near = {word for pair in weights if lemma in pair for word in pair}
    links = sorted(pair for pair in weights if pair[0] in near and pair[1] in near)
    quartile = np.percentile([weights[link] for link in links], 75) if links else 0
    # Most links weigh 1, so counting ties with the quartile would let nearly all of them through.
    heavy = [link for link in links if weights[link] > quartile] or [
        link for link in links if weights[link] == quartile
    ]
    expected = dict(zip(heavy, _weights_by_chance(networks, heavy, request), strict=True))
    kept = [link for link in heavy if weights[link] >= _LEAST_GAIN_OVER_CHANCE * expected[link]]

    strength = Counter({lemma: 0} if links else {})
    for link in kept:
        strength.update(dict.fromkeys(link, weights[link]))
    valence = {word: _valence(word, language) for word in strength}
    edges = [
        (
            *link,
            weights[link],
            expected[link],
            link in synonyms,
            _link_valence({valence[w] for w in link}),
        )
        for link in kept
    ]
    null, whole_text = (
        NullModel(language),
        {lemma for network in networks for _, lemma in network.lemmas},
    )
    emotions = [
        (scope, *row)
        for scope, words in (("frame", strength.keys()), ("text", whole_text))
        for row in zip(
            PLUTCHIK,
            null.counts(words & null.lexicon.keys()).tolist(),
            null.z_scores(words).tolist(),
            strict=True,
        )
    ]
    edge_columns = {
        "source": str,
        "target": str,
        "weight": int,
        "expected_weight": float,
        "synonym": bool,
        "valence": str,
    }
    return Frame(
        group=group,
        lemma=lemma,
        texts=len(networks),
        texts_with_word=sum(lemma in network.words for network in networks),
        unfiltered_links=len(links),
        nodes=pl.DataFrame(
            [(w, valence[w], s) for w, s in strength.items()],
            {"word": str, "valence": str, "strength": int},
            orient="row",
        ),
        edges=pl.DataFrame(edges, edge_columns, orient="row"),
        emotions=pl.DataFrame(emotions, ["scope", "emotion", "words", "z"], orient="row"),
    )


def _weights_by_chance(
    networks: Sequence[Network], links: list[tuple[str, str]], request: FrameRequest
) -> list[float]:
    """Each link's mean weight when the words are dealt out again over the same sentence structures."""
    if not links:
        return []
    vocabulary, words = np.unique([word for n in networks for word in n.words], return_inverse=True)
    starts = np.cumsum([0, *(len(network.words) for network in networks)])
    slots = (
        np.array(
            [(t, starts[t] + a, starts[t] + b) for t, n in enumerate(networks) for a, b in n.links]
        )
        .reshape(-1, 3)
        .astype(np.int64)
    )
    ends = np.searchsorted(vocabulary, np.array(links))
    wanted = ends[:, 0] * len(vocabulary) + ends[:, 1]  # Ascending, as the links are sorted.
    random, total = np.random.RandomState(request.seed), np.zeros(len(links))
    for _ in range(request.shuffles):
        pairs = np.sort(random.permutation(words)[slots[:, 1:]], axis=1)
        codes = pairs[:, 0] * len(vocabulary) + pairs[:, 1]
        places = np.minimum(np.searchsorted(wanted, codes), len(links) - 1)
        hits = wanted[places] == codes
        once_a_text = np.unique(slots[hits, 0] * len(links) + places[hits])
        total += np.bincount(once_a_text % len(links), minlength=len(links))
    return (total / request.shuffles).tolist()


def _valence(word: str, language: str) -> str:
    plain = word.removeprefix(negation_prefix(language))
    valence = nrc.valences(language).get(plain, "neutral")
    return valence if plain == word else _OPPOSITE.get(valence, valence)


def _link_valence(ends: set[str]) -> str:
    charged = ends - {"neutral"}
    return "contrast" if len(charged) == 2 else next(iter(charged), "neutral")
