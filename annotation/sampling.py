"""Choosing the texts for a sheet."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import polars as pl

from ..core.errors import UserError
from ..core.labels import NOT_ANNOTATED
from ..core.statistics import exact_interval
from ..corpora.breakdowns import Breakdown
from ..corpora.duplicates.groups import key_groups
from ..detection.queries.evaluations import Evaluation
from .queries import draws, labels
from .queries.draws import Draw
from .queries.population import Population, authors_of, stored_predictions
from .request import SampleRequest
from .statistics import Pool, draw, is_viral, most_instructive

_LARGE_PART = 0.05


@dataclass(frozen=True)
class Choice:
    rows: np.ndarray
    """Of the corpus, in the sheet's order."""
    said: list[str]
    doubted: list[dict[str, Any]] = field(default_factory=list)
    chances: dict[int, float] = field(default_factory=dict)
    """Of the rows that are newly drawn at random."""
    raised: pl.DataFrame = field(default_factory=pl.DataFrame)
    """text_id and added, for each text whose chance this raises."""
    strata: np.ndarray | None = None
    """Of each of the rows."""
    viral: int = 0
    """How many of the first rows have so many copies that no other text can stand in for them."""


def _ids(earlier: Sequence[Draw], only_answered: bool = False) -> np.ndarray:
    texts = (draw.came_back if only_answered else draw.texts for draw in earlier)
    return np.array(sorted({each for own in texts for each in own["text_id"]}), np.int64)


def at_random(
    population: Population,
    request: SampleRequest,
    breakdowns: Sequence[Breakdown],
    earlier: Sequence[Draw],
    random: np.random.Generator,
) -> Choice | None:
    """None if nothing is left to draw."""
    emotions, size = request.emotions, request.size
    earlier = [d for d in earlier if d.purpose == "estimate" and {*d.emotions} == {*emotions}]
    _, first, of_item = np.unique(population.text_ids, return_index=True, return_inverse=True)
    # In the corpus's order, as the texts' ids depend on what else the warehouse holds.
    rows, of_item = np.sort(first), np.argsort(np.argsort(first))[of_item]
    text_ids, strata = population.text_ids[rows], _strata(breakdowns, of_item)
    before = np.minimum(
        sum((draws.added_chances(d, text_ids).at() for d in earlier), np.zeros(len(rows))), 1
    )
    is_drawn, is_back = (np.isin(text_ids, _ids(earlier, only)) for only in (False, True))
    copies = np.bincount(of_item)
    is_new = (before == 0) | (is_viral(copies, len(of_item), is_drawn.sum()) & ~is_drawn)
    among = np.flatnonzero(is_new) if request.only_new else np.arange(len(rows))
    if is_back[among].all():
        return None
    own_strata = np.unique(strata[among], return_inverse=True)[1]
    pool = Pool(copies[among], own_strata, before[among], is_drawn[among], is_back[among])
    if (wanting := pool.wanting().sum()) > size:
        raise UserError(
            f"{wanting:,} groups need a label, so --size must be at least that. "
            "About 30 for each give a rough share."
        )
    chances = before.copy()
    chosen, chances[among] = draw(pool, size, random.random(len(among)))
    chosen = random.permutation(among[chosen])
    # First on the sheet, as nothing can make up for them if it is left half done.
    viral = is_viral(copies[chosen], len(of_item), is_drawn.sum() + size)
    chosen = chosen[np.argsort(~viral, kind="stable")]
    # Once every text is drawn, those that never came back get another turn.
    again = random.permutation(among[pool.is_drawn & ~pool.is_labelled])[: size - len(chosen)]

    raised = pl.DataFrame({"text_id": text_ids, "added": chances - before}).filter(
        pl.col("added") > 0
    )
    is_drawn[chosen] = True
    said = _forecast(
        is_drawn[of_item] / np.maximum(chances[of_item], 1e-300), population, breakdowns
    )
    if earlier:
        said.insert(
            0,
            f"They top up {len(_ids(earlier)):,} drawn before, of which {is_back.sum():,} are back.",
        )
    own_chances = dict(zip(rows[chosen].tolist(), chances[chosen].tolist(), strict=True))
    both = np.concatenate([chosen, again])
    return Choice(rows[both], said, [], own_chances, raised, strata[both], int(viral.sum()))


def _strata(breakdowns: Sequence[Breakdown], of_item: np.ndarray) -> np.ndarray:
    """For each distinct text. One with copies in several strata goes with the smallest."""
    cells = np.zeros(len(of_item), np.int64)
    for each in breakdowns:
        cells = np.unique(cells * len(each.names) + each.groups, return_inverse=True)[1]
    rank = np.argsort(np.argsort(np.bincount(cells), kind="stable"))
    strata = np.full(of_item.max() + 1, len(rank))
    np.minimum.at(strata, of_item, rank[cells])
    return strata


def _forecast(
    weights: np.ndarray, population: Population, breakdowns: Sequence[Breakdown]
) -> list[str]:
    def points(
        groups: np.ndarray, share: float, units: np.ndarray = population.duplicates
    ) -> np.ndarray:
        cells = pl.DataFrame({"group": groups, "unit": units, "weight": weights}).filter(
            weights > 0
        )
        cells = cells.group_by("group", "unit").agg(weight := pl.col("weight").sum())
        sizes = cells.group_by("group").agg(size=weight**2 / (pl.col("weight") ** 2).sum())["size"]
        low, high = exact_interval(np.full(len(sizes), share), sizes.to_numpy())
        return (high - low) * 50

    whole = np.zeros(len(weights), int)
    said = [
        f"With all labels back, a share near 50% is known to within {points(whole, 0.5)[0]:.1f} "
        f"percentage points either way, and one near 10% to within {points(whole, 0.1)[0]:.1f}."
    ]
    for each in breakdowns:
        reach = points(each.groups, 0.5)
        ends = dict.fromkeys(f"{end:.1f}" for end in (reach.min(), reach.max()))
        said.append(f"By {each.by}, that first margin is {' to '.join(ends)} points.")
    if column := population.version.group_column:
        worst = points(whole, 0.5, key_groups(authors_of(population.version)))[0]
        said.append(f"If the texts of each {column} all feel alike, it is {worst:.1f} overall.")
    if np.bincount(population.duplicates).max() > _LARGE_PART * len(weights):
        return [*said, "Many texts are copies of one, which limits what more labels can add."]
    return [*said, "A good detector narrows that, and four times the labels about halve it."]


def for_training(
    population: Population,
    request: SampleRequest,
    guide: Evaluation | None,
    earlier: Sequence[Draw],
    random: np.random.Generator,
) -> Choice:
    """Texts that lack a label for one of the emotions, no two of them near-duplicates."""
    version, duplicates, emotions = population.version, population.duplicates, request.emotions
    is_labelled = np.full(len(duplicates), {*emotions} <= {*version.emotions})
    for emotion in version.emotions:
        is_labelled &= (population.gold(emotion) != NOT_ANNOTATED) | (emotion not in emotions)
    earlier = [d for d in earlier if {*d.emotions} >= {*emotions}]
    is_taken = is_labelled | np.isin(population.text_ids, _ids(earlier))
    is_taken |= population.is_scored & bool(version.scored_split)
    rows = random.permutation(np.flatnonzero(~np.isin(duplicates, duplicates[is_taken])))
    if guide:
        found = stored_predictions(guide, emotions)
        scores = np.array([found.scores(e) for e in found.emotions]).reshape(-1, len(duplicates)).T
        rows = rows[np.isfinite(scores[rows]).all(axis=1)]
        rows = rows[most_instructive(scores[rows])]
    _, firsts = np.unique(duplicates[rows], return_index=True)
    how = f"those that {guide.detector} is least sure of" if guide else "a first mixed lot"
    said = f"They are {how}. Their labels teach detectors, and correct no share."
    return Choice(random.permutation(rows[np.sort(firsts)[: request.size]]), [said])


def for_review(
    population: Population,
    request: SampleRequest,
    guide: Evaluation | None,
    random: np.random.Generator,
) -> Choice:
    """The texts on which annotators disagree, and after them those whose labels the guide doubts."""
    corpus, emotions, size = population.version.corpus, request.emotions, request.size
    disputed = {row.text_id: row for row in labels.disputed(corpus, emotions, size)}
    doubted = (
        labels.doubted(corpus, guide.detector, emotions, size + len(disputed)) if guide else []
    )
    doubted = [row for row in doubted if row.text_id not in disputed][: size - len(disputed)]

    def shuffled_rows(found: Iterable[Any]) -> np.ndarray:
        return random.permutation(population.first_rows([row.text_id for row in found]))

    said = [f"The annotators disagree on the first {len(disputed):,}."] * bool(disputed)
    if guide and doubted:
        which = "The others" if disputed else "They"
        said.append(f"{which} have the labels that {guide.detector} doubts most.")
    said.append("The sheet hides the labels. Its answers will overrule the votes.")
    shown = [
        _shown(row, f"{row.votes_for} for, {row.votes_against} against")
        for row in disputed.values()
    ]
    shown += [_shown(row, None) | {"present": row.present, "score": row.score} for row in doubted]
    return Choice(
        np.concatenate([shuffled_rows(disputed.values()), shuffled_rows(doubted)]),
        said,
        doubted=shown,
    )


def _shown(row: Any, votes: str | None) -> dict[str, Any]:
    figures = {"votes": votes, "present": None, "score": None}
    return {"item_id": row.item_id, "emotion": row.emotion, **figures, "text": row.text}
