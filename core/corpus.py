"""The types that describe a corpus: its task, its items and its training examples."""

import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from .chunked import ChunkedTable
from .corpus_hashes import ItemDigests, block_digests, example_digests, examples_hash, table_hash
from .hashing import digest
from .labels import NOT_ANNOTATED, LabelOrigin

EXPECTED_COUNTS = ("texts", "splits", "emotions")
"""The fields of a spec's `expect` that hold exact counts."""
VOTES_SCHEMA = {
    **dict.fromkeys(("item_id", "annotator", "emotion"), pl.String),
    "present": pl.Boolean,
}
"""The schema of a table of annotators' votes."""
FOLDS = 5


@dataclass(frozen=True)
class DetectionTask:
    """What a detector is asked to do."""

    language: str
    emotions: tuple[str, ...]
    single_label: bool = False
    has_neutral: bool = False
    """Whether a text may have no emotion at all."""
    members: dict[str, list[str]] = field(default_factory=dict)
    """Where the labels are groups, the emotions in each."""

    def group_members_among(self, named: Sequence[str]) -> dict[str, list[str]]:
        """Map each of the task's groups to those of a detector's emotions that belong to it.

        Args:
            named: The emotions that the detector predicts.

        Returns:
            The mapping, which is empty if the detector's emotions can be used as they are.
        """
        grouped = {emotion for emotions in self.members.values() for emotion in emotions}
        sources = {}
        for group, members in self.members.items():
            matching = [
                emotion
                for emotion in named
                if emotion in members or (emotion == group and emotion not in grouped)
            ]
            if matching:
                sources[group] = matching
        is_identity = all(emotions == [group] for group, emotions in sources.items())
        return {} if is_identity or tuple(named) == self.emotions else sources


@dataclass(frozen=True, kw_only=True)
class CorpusBase:
    """Everything about a corpus apart from its items: its labels, task, credit and lineage."""

    name: str
    task: DetectionTask
    gold: np.ndarray
    """Shape (items, emotions), with the values PRESENT, ABSENT and NOT_ANNOTATED."""
    label_origin: LabelOrigin = "unstated"
    credit: str = ""
    terms: str = ""
    source: dict[str, Any] = field(default_factory=dict)
    """How it was made. Recorded, but no part of its content hash."""
    parent_version_id: int | None = None
    is_sample: bool = False
    """Whether it is partial: translated or generated with a limit on its texts."""
    votes: pl.DataFrame | None = None
    """The annotators' individual votes, with the schema VOTES_SCHEMA."""
    nul_bytes_removed: int = 0
    group_column: str | None = None
    """The attribute whose texts belong together, such as an author."""
    encodings: dict[str, str] = field(default_factory=dict)
    """For each of its text files, the encoding that it was read in."""

    def source_without_counts(self) -> dict[str, Any]:
        """Return `source` without the expected counts, which no longer hold once it is changed."""
        expected = self.source.get("expect", {})
        kept = {name: expected[name] for name in expected.keys() - EXPECTED_COUNTS}
        source = {name: value for name, value in self.source.items() if name != "expect"}
        return source | {"expect": kept} if kept else source

    def labelled_rows(self) -> np.ndarray:
        """Mark the items that are annotated for at least one emotion."""
        return are_labelled(self.gold)

    def content_hash_with(self, digests: ItemDigests) -> str:
        """Hash everything that makes a version distinct: its task, items, labels and votes."""
        tables = [digests.rows]
        if self.votes is not None:
            tables.append(block_digests(ChunkedTable.from_frame(self.votes)))
        examples = examples_hash(vars(self.task), digests.examples, self.gold)
        return digest([self.label_origin, self.is_sample, examples, *map(table_hash, tables)])


@dataclass(frozen=True, kw_only=True)
class Corpus(CorpusBase):
    """A corpus on its way from a file or a model to the warehouse."""

    rows: ChunkedTable
    """item_id, text, split, attributes (JSON); in a derived corpus also origin_text_id."""
    deleted_when_raw: Collection[str] = ()
    """The digests of its repaired texts whose raw form the user has deleted."""

    @cached_property
    def items(self) -> pl.DataFrame:
        """All of `rows`, in memory."""
        return self.rows.collect()

    def subset(self, rows: np.ndarray) -> "Corpus":
        """Return the items that a boolean mask selects, with their labels and votes."""
        kept = self.rows.filter(rows)
        votes = self.votes
        if votes is not None:
            votes = votes.filter(votes["item_id"].is_in(kept["item_id"].implode()))
        return replace(self, rows=kept, gold=self.gold[rows], votes=votes)

    @cached_property
    def group_keys(self) -> ChunkedTable | None:
        """Each item's value of `group_column`, as the column `key`. None without a group column."""
        if not self.group_column:
            return None
        schema = pl.Struct({self.group_column: pl.String})

        def extract_key(attributes: pl.Series) -> pl.Series:
            return attributes.str.json_decode(schema).struct.unnest().to_series()

        return self.rows.select(key="attributes").transform("key", extract_key)

    def item_digests(self) -> ItemDigests:
        """Return the digests of its items, from which its content hash is made."""
        examples = example_digests(self._example_table())
        return ItemDigests(count=len(self.rows), rows=block_digests(self.rows), examples=examples)

    def content_hash(self) -> str:
        """Hash everything that makes a version distinct."""
        return self.content_hash_with(self.item_digests())

    def training_hash(self) -> str:
        """Hash only what a detector would be trained on, so that other changes keep its models."""
        rows = training_hash_rows(self._splits, self.scored_rows(), self.labelled_rows())
        digests = example_digests(self._example_table().filter(rows))
        return examples_hash(vars(self.task), digests, self.gold[rows])

    def _example_table(self) -> ChunkedTable:
        table = self.rows.select("text", "split")
        return table if self.group_keys is None else table.beside(self.group_keys)

    @cached_property
    def _splits(self) -> set[str | None]:
        return {split for cells in self.rows.cells("split") for split in cells.unique()}

    def scored_split(self) -> str | None:
        """Return the held-out split, or None if every text is scored by cross-validation."""
        return held_out_split(self._splits)

    def scored_rows(self) -> np.ndarray:
        """Mark the items that a benchmark scores."""
        split = self.scored_split()
        if split is None:
            return np.ones(len(self.rows), bool)
        return self.rows.evaluate("split", lambda splits: splits.eq_missing(split)).to_numpy()

    def attribute_names(self) -> list[str]:
        """Return the names of the attributes, which are the same for all items."""
        first_chunk = next(self.rows.cells("attributes"))
        return list(json.loads(first_chunk[0]))


def are_labelled(gold: np.ndarray) -> np.ndarray:
    """Mark the rows of a label matrix that are annotated for at least one emotion."""
    is_labelled = np.zeros(len(gold), bool)
    for labels in gold.T:  # Several times as fast as a reduction along the short axis.
        is_labelled |= labels != NOT_ANNOTATED
    return is_labelled


def held_out_split(splits: Collection[str | None]) -> str | None:
    """Return the split that is scored, or None if every text is scored by cross-validation."""
    if "train" not in splits:
        return None
    return next((split for split in ("test", "dev") if split in splits), None)


def training_hash_rows(
    splits: Collection[str | None], is_scored: np.ndarray, is_labelled: np.ndarray
) -> np.ndarray:
    """Mark the items that a corpus's training hash covers."""
    if "train" in splits and len(splits) > 1:
        return ~is_scored
    return is_labelled if is_labelled.any() else np.ones(len(is_labelled), bool)


@dataclass(frozen=True)
class TextSelection:
    """How many labelled and unlabelled texts a benchmark takes from a corpus's scored ones.

    Each kind is taken in a fixed shuffled order, that of the items' `sample_key`.
    """

    labelled: int
    unlabelled: int

    def __len__(self) -> int:
        return self.labelled + self.unlabelled


@dataclass(frozen=True)
class Examples:
    """Labelled texts to learn from. They never include the texts to be scored."""

    given_texts: list[str] | Callable[[], list[str]]
    """The texts, or a function that loads them on first use. Baselines need only the labels."""
    gold: np.ndarray
    """Shape (texts, emotions), with the values PRESENT, ABSENT and NOT_ANNOTATED."""
    is_dev: np.ndarray
    """Whether each text is in the dev split."""
    group_keys: list[str | None] | None = None
    """Each text's value in the corpus's group column, if it has one."""
    corpora: np.ndarray | None = None
    """If several corpora are pooled, the index of each text's corpus. 0 is the primary one."""
    languages: tuple[str, ...] = ()
    """The language of each of those corpora."""

    @cached_property
    def texts(self) -> list[str]:
        """The texts, loaded on first use."""
        return self.given_texts() if callable(self.given_texts) else self.given_texts

    def __len__(self) -> int:
        return len(self.gold)

    def text_languages(self, otherwise: str) -> list[str]:
        """Return each text's language, which is `otherwise` unless several corpora are pooled."""
        if self.corpora is None:
            return [otherwise] * len(self)
        return [self.languages[number] for number in self.corpora]

    def calibration_labels(self) -> np.ndarray:
        """Return the labels to fit calibration and thresholds on.

        Prevalence does not carry over between corpora. So the labels of other corpora count only
        for the emotions that the primary corpus lacks.
        """
        if self.corpora is None:
            return self.gold
        is_primary = self.corpora == 0
        primary_has_emotion = (self.gold[is_primary] != NOT_ANNOTATED).any(axis=0)
        return np.where(~is_primary[:, None] & primary_has_emotion, NOT_ANNOTATED, self.gold)

    def subset(self, rows: np.ndarray) -> "Examples":
        """Return the examples that a boolean mask or an array of indices selects."""
        indices = np.arange(len(self))[rows]
        return Examples(
            given_texts=[self.texts[i] for i in indices],
            gold=self.gold[indices],
            is_dev=self.is_dev[indices],
            group_keys=self.group_keys and [self.group_keys[i] for i in indices],
            corpora=None if self.corpora is None else self.corpora[indices],
            languages=self.languages,
        )


@dataclass(frozen=True)
class TrainingData:
    """Describes a corpus that an exported detector was trained on.

    In another workspace, `training_hash` finds the same corpus if it is there.
    """

    corpus: str
    training_hash: str
    language: str
    texts: int
    label_origin: LabelOrigin
    credit: str
    terms: str
