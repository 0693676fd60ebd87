"""The parts of a corpus's content hash and training hash. Their output must never change.

A table is hashed in blocks of rows. The hash of a table that has grown is therefore made from the
stored digests of its full blocks, and from the rows after them.
"""

import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from pydantic import BaseModel

from .chunked import ChunkedTable
from .hashing import digest

ROWS_IN_A_DIGEST = 50_000


class ExampleDigests(BaseModel):
    """The block digests of what a detector learns from, apart from the labels."""

    texts: list[str]
    """Of the texts with their splits."""
    group_keys: list[str] | None
    """Of the values in the group column, if there is one."""


class ItemDigests(BaseModel):
    """The block digests of a corpus's items."""

    count: int
    """The number of items."""
    rows: list[str]
    examples: ExampleDigests

    @property
    def rows_in_full_blocks(self) -> int:
        """The number of items whose digests stay as they are when more are appended."""
        return self.count - self.count % ROWS_IN_A_DIGEST

    def continued_by(self, rest: "ItemDigests") -> "ItemDigests":
        """Return the digests of the full blocks, followed by those of all the items after them."""
        full = slice(self.count // ROWS_IN_A_DIGEST)
        own_keys, other_keys = self.examples.group_keys, rest.examples.group_keys
        return ItemDigests(
            count=self.rows_in_full_blocks + rest.count,
            rows=self.rows[full] + rest.rows,
            examples=ExampleDigests(
                texts=self.examples.texts[full] + rest.examples.texts,
                group_keys=own_keys and other_keys and own_keys[full] + other_keys,
            ),
        )


def block_digests(table: ChunkedTable) -> list[str]:
    """Return the digest of each block of a table's rows."""
    return [digest(block.rows()) for block in table.slices(ROWS_IN_A_DIGEST)]


def table_hash(digests: Sequence[str]) -> str:
    """Return a table's hash, given its `block_digests`."""
    return hashlib.sha256("".join(digests).encode()).hexdigest()


def example_digests(examples: ChunkedTable) -> ExampleDigests:
    """Hash a table with the columns text and split, and with key if there is a group column."""
    return ExampleDigests(
        texts=block_digests(examples.select("text", "split")),
        group_keys=block_digests(examples.select("key")) if "key" in examples.columns else None,
    )


def examples_hash(task: Mapping[str, Any], digests: ExampleDigests, gold: np.ndarray) -> str:
    """Hash the fields of a task with some examples and their labels."""
    labels = hashlib.sha256(np.ascontiguousarray(gold, np.int8).ravel().data).hexdigest()
    # Empty `members` are left out, as they are in the hashes that are already stored.
    fields = {name: value for name, value in task.items() if value != {}}
    keys = [] if digests.group_keys is None else [table_hash(digests.group_keys)]
    return digest([fields, table_hash(digests.texts), labels, *keys])
