"""Choosing the texts for a sheet."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ..core.corpus import NOT_ANNOTATED
from ..core.errors import UserError
from ..db import draws
from ..db.draws import Draw, NewDraw
from ..db.population import Found, Population, items_at
from ..scoring.draws import Pool, draw
from ..scoring.shares import exact_interval
from ..scoring.teaching import most_instructive
from .breakdowns import Breakdown


def _ids(earlier: Sequence[Draw], only_answered: bool = False) -> np.ndarray:
    kept = pl.col("answered").list.len() >= int(only_answered)
    return np.array(
        [each for one in earlier for each in one.texts.filter(kept)["text_id"]], np.int64
    )


def at_random(
    population: Population,
    emotions: Sequence[str],
    breakdowns: Sequence[Breakdown],
    size: int,
    only_new: bool,
    random: np.random.Generator,
) -> tuple[NewDraw, np.ndarray, list[str]] | None:
    """The draw, the rows for its sheet, and what it will buy. None if nothing is left to draw."""
    corpus = population.version.corpus
    earlier = [
        d
        for d in draws.draws_of(corpus)
        if d.purpose == "estimate" and {*d.emotions} == {*emotions}
    ]
    _, first, of_item = np.unique(population.text_ids, return_index=True, return_inverse=True)
    # In the corpus's order, as the texts' ids depend on what else the warehouse holds.
    rows, of_item = np.sort(first), np.argsort(np.argsort(first))[of_item]
    text_ids, strata = population.text_ids[rows], _strata(breakdowns, of_item)
    before = np.minimum(
        sum((draws.added_chances(d, text_ids) for d in earlier), np.zeros(len(rows))), 1
    )
    is_drawn, is_back = (np.isin(text_ids, _ids(earlier, only)) for only in (False, True))
    among = np.flatnonzero(before == 0) if only_new else np.arange(len(rows))
    if is_back[among].all():
        return None
    copies, own_strata = np.bincount(of_item), np.unique(strata[among], return_inverse=True)[1]
    pool = Pool(copies[among], own_strata, before[among], is_drawn[among], is_back[among])
    if (wanting := pool.wanting().sum()) > size:
        raise UserError(
            f"{wanting:,} groups need a label, so --size must be at least that. "
            "About 30 for each give a rough share."
        )
    chances = before.copy()
    chosen, chances[among] = draw(pool, size, random.random(len(among)))
    chosen = among[chosen]
    # Once every text is drawn, those that never came back get another turn.
    again = random.permutation(among[pool.is_drawn & ~pool.is_labelled])[: size - len(chosen)]

    texts = items_at(population.version, rows[chosen]).drop("text")
    raised = pl.DataFrame({"text_id": text_ids, "added": chances - before}).filter(
        pl.col("added") > 0
    )
    names = [str(each.by) for each in breakdowns]
    new = NewDraw(
        corpus, "estimate", emotions, texts.with_columns(chance=chances[chosen]), names, raised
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
    return new, rows[random.permutation(np.concatenate([chosen, again]))], said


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
    def points(groups: np.ndarray, share: float) -> np.ndarray:
        cells = pl.DataFrame({"group": groups, "unit": population.duplicates, "weight": weights})
        units = (
            cells.filter(weights > 0)
            .group_by("group", "unit")
            .agg(weight := pl.col("weight").sum())
        )
        sizes = units.group_by("group").agg(size=weight**2 / (pl.col("weight") ** 2).sum())["size"]
        low, high = exact_interval(np.full(len(sizes), share), sizes.to_numpy())
        return (high - low) * 50

    whole = np.zeros(len(weights), int)
    said = [
        f"With all labels back, a share near 50% is known to within {points(whole, 0.5)[0]:.1f} "
        f"percentage points either way, and one near 10% to within {points(whole, 0.1)[0]:.1f}."
    ]
    for each in breakdowns:
        reach = points(each.groups, 0.5)
        said.append(
            f"By {each.by}, that first margin is {reach.min():.1f} to {reach.max():.1f} points."
        )
    wider = " Texts that belong together widen it." * bool(population.version.group_column)
    return [*said, f"A good detector narrows that, and four times the labels halve it.{wider}"]


def for_training(
    population: Population,
    emotions: Sequence[str],
    found: Found | None,
    size: int,
    random: np.random.Generator,
) -> np.ndarray:
    """Rows that lack a label for one of the emotions, each from other near-duplicates."""
    version, duplicates = population.version, population.duplicates
    is_labelled = np.full(len(duplicates), {*emotions} <= {*version.emotions})
    for at, emotion in enumerate(version.emotions):
        is_labelled &= (population.gold[:, at] != NOT_ANNOTATED) | (emotion not in emotions)
    earlier = [d for d in draws.draws_of(version.corpus) if {*d.emotions} >= {*emotions}]
    is_taken = is_labelled | np.isin(population.text_ids, _ids(earlier))
    is_taken |= population.is_scored & bool(version.scored_split)
    rows = random.permutation(np.flatnonzero(~np.isin(duplicates, duplicates[is_taken])))
    if found:
        rows = rows[np.isfinite(found.scores[rows]).all(axis=1)]
        rows = rows[most_instructive(found.scores[rows])]
    _, firsts = np.unique(duplicates[rows], return_index=True)
    return random.permutation(rows[np.sort(firsts)[:size]])


def rows_of(population: Population, text_ids: Sequence[int]) -> np.ndarray:
    """The first of each text's."""
    rows = np.flatnonzero(np.isin(population.text_ids, text_ids))
    return rows[np.unique(population.text_ids[rows], return_index=True)[1]]
