"""Reading the attributes of a corpus version's items."""

from collections.abc import Iterator

import polars as pl

from .contents import open_version
from .versions import CorpusVersion


def attribute_names(version: CorpusVersion) -> list[str]:
    """Return the sorted names of a version's attributes, with `split` if it has splits."""
    return sorted({*version.attributes, *(["split"] if version.splits else [])})


def attribute_values(version: CorpusVersion, name: str) -> Iterator[pl.Series]:
    """Yield an attribute's value for every item, in order and a chunk at a time."""
    fallbacks = ["split"] if name == "split" else []
    with open_version(version) as contents:
        for chunk in contents.items(*fallbacks, value=name):
            yield chunk.select(pl.coalesce("value", *fallbacks)).to_series()
