"""Hiding the groups that could reveal single texts, in a report without texts."""

from collections import defaultdict

from .chapter import MIN_TEXTS_TO_NAME, Row
from .share_sentences import inner_name


def visible_rows(measurement: list[Row], shows_texts: bool) -> list[Row]:
    """Drop the groups that a report without texts must hide.

    Those are the small groups, and as many of the next smallest as it takes to keep a reader from
    deriving a small group's figures from the totals. Of crossed groups, an inner group is hidden in
    every outer group or in none, since its own total would give away a lone hidden one.
    """
    if shows_texts or not measurement[0]["attribute"]:
        return measurement
    sizes_by_outer_group = defaultdict(dict)
    for row in measurement:
        sizes_by_outer_group[row["within"]][inner_name(row)] = row["texts"]
    hidden = {inner_name(row) for row in measurement if row["texts"] < MIN_TEXTS_TO_NAME}
    while more := {
        name for sizes in sizes_by_outer_group.values() for name in _also_to_hide(sizes, hidden)
    }:
        hidden |= more
    return [row for row in measurement if inner_name(row) not in hidden]


def _also_to_hide(sizes: dict[str, int], hidden: set[str]) -> list[str]:
    """Return the smallest visible group, if the hidden ones under a total have too few texts."""
    if not 0 < sum(sizes[name] for name in hidden & sizes.keys()) < MIN_TEXTS_TO_NAME:
        return []
    return sorted((name for name in sizes if name not in hidden), key=sizes.__getitem__)[:1]
