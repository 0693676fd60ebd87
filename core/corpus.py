"""A corpus on its way from a file or a model to the warehouse."""

import hashlib
import json
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from .chunked import ChunkedTable, blocks
from .hashing import digest, text_seed
from .labels import NOT_ANNOTATED, LabelOrigin
from .repeats import are_first

VOTES = {**dict.fromkeys(("item_id", "annotator", "emotion"), pl.String), "present": pl.Boolean}
FOLDS = 5
_ROWS_IN_A_DIGEST = 50_000  # Stored hashes depend on it.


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

    def sources(self, named: Sequence[str]) -> dict[str, list[str]]:
        """For each group, the emotions of a detector that stand for it. Empty if none needs mapping."""
        grouped = {emotion for emotions in self.members.values() for emotion in emotions}
        found = {
            name: [e for e in named if e in emotions or (e == name and e not in grouped)]
            for name, emotions in self.members.items()
        }
        found = {name: emotions for name, emotions in found.items() if emotions}
        is_direct = all(emotions == [name] for name, emotions in found.items())
        return {} if is_direct or tuple(named) == self.emotions else found


@dataclass(frozen=True)
class Corpus:
    name: str
    task: DetectionTask
    rows: ChunkedTable
    """item_id, text, split, attributes (JSON); in a derived corpus also origin_text_id."""
    gold: np.ndarray
    """A row an item and a column an emotion: PRESENT, ABSENT or NOT_ANNOTATED."""
    label_origin: LabelOrigin = "unstated"
    credit: str = ""
    terms: str = ""
    source: dict[str, Any] = field(default_factory=dict)
    """How it was made. Recorded, but no part of its content hash."""
    parent_version_id: int | None = None
    is_sample: bool = False
    """Whether it was translated or generated under --limit."""
    votes: pl.DataFrame | None = None
    """With the columns of VOTES."""
    nul_bytes_removed: int = 0
    group_column: str | None = None
    """The attribute whose texts belong together, such as an author."""
    encodings: dict[str, str] = field(default_factory=dict)
    """For each of its text files, the encoding that it was read in."""
    deleted_when_raw: Collection[str] = ()
    """The digests of its texts that were deleted before they were repaired."""

    @cached_property
    def items(self) -> pl.DataFrame:
        """All of `rows`, in memory."""
        return self.rows.collect()

    def subset(self, rows: np.ndarray) -> "Corpus":
        kept, votes = self.rows.filter(rows), self.votes
        if votes is not None:
            votes = votes.filter(votes["item_id"].is_in(kept["item_id"].implode()))
        return replace(self, rows=kept, gold=self.gold[rows], votes=votes)

    def source_without_counts(self) -> dict[str, Any]:
        """For a corpus that is no longer as its files give it, and so need not have their counts."""
        return {name: value for name, value in self.source.items() if name != "expect"}

    @cached_property
    def group_keys(self) -> ChunkedTable | None:
        """With one column, `key`."""
        if not self.group_column:
            return None
        wanted = pl.Struct({self.group_column: pl.String})
        return self.rows.select(key="attributes").changed(
            "key", lambda cells: cells.str.json_decode(wanted).struct.unnest().to_series()
        )

    def content_hash(self) -> str:
        tables = [self.rows] if self.votes is None else [self.rows, ChunkedTable.of(self.votes)]
        return digest(
            [
                self.label_origin,
                self.is_sample,
                self.labelled_hash(),
                *(_frame_hash(table) for table in tables),
            ]
        )

    def training_hash(self) -> str:
        """Changes only with what a detector would be trained on."""
        if "train" not in self._splits or len(self._splits) == 1:
            labelled = self.labelled_rows()
            return self.labelled_hash(labelled if labelled.any() else None)
        return self.labelled_hash(~self.scored_rows())

    def labelled_rows(self) -> np.ndarray:
        return self.gold.max(axis=1, initial=NOT_ANNOTATED) != NOT_ANNOTATED

    @cached_property
    def _splits(self) -> set[str | None]:
        return {split for cells in self.rows.cells("split") for split in cells.unique()}

    def scored_split(self) -> str | None:
        """The held-out split. Without one, every text is scored, by cross-validation."""
        if "train" not in self._splits:
            return None
        return next((split for split in ("test", "dev") if split in self._splits), None)

    def scored_rows(self) -> np.ndarray:
        if split := self.scored_split():
            return self.rows.each("split", lambda splits: splits.eq_missing(split)).to_numpy()
        return np.ones(len(self.rows), bool)

    def seeds(self, column: str) -> np.ndarray:
        """Each cell's `text_seed`."""
        seeds = self.rows.each(column, lambda cells: pl.Series(list(map(text_seed, cells))))
        return seeds.to_numpy()

    def attribute_names(self) -> list[str]:
        return list(json.loads(next(self.rows.cells("attributes"))[0]))

    def labelled_hash(self, rows: np.ndarray | None = None) -> str:
        rows = np.ones(len(self.rows), bool) if rows is None else rows
        texts = _frame_hash(self.rows.select("text", "split").filter(rows))
        labels = hashlib.sha256()
        for block in blocks(len(rows)):
            labels.update(self.gold[block][rows[block]].astype(np.int8).tobytes())
        task = {name: value for name, value in vars(self.task).items() if value != {}}
        keys = [] if self.group_keys is None else [_frame_hash(self.group_keys.filter(rows))]
        return digest([task, texts, labels.hexdigest(), *keys])


def _frame_hash(frame: ChunkedTable) -> str:
    hashed = hashlib.sha256()
    for part in frame.slices(_ROWS_IN_A_DIGEST):
        hashed.update(digest(part.rows()).encode())
    return hashed.hexdigest()


@dataclass(frozen=True)
class Arrangement:
    """For each item, the index of the first item of its group, and its fold."""

    duplicates: np.ndarray
    groups: np.ndarray
    """Each author's texts, with their near-duplicates."""
    folds: np.ndarray
    labelled: np.ndarray

    @property
    def count(self) -> int:
        return int(are_first(self.groups).sum())

    @property
    def folds_hash(self) -> str:
        """Of the labelled items alone, so that no model changes when others arrive."""
        return hashlib.sha256(self.folds[self.labelled].astype(np.int8).tobytes()).hexdigest()

    def frame(self) -> pl.DataFrame:
        return pl.DataFrame(
            {
                "duplicate_group": self.duplicates + 1,
                "text_group": self.groups + 1,
                "fold": self.folds,
            }
        )


@dataclass(frozen=True)
class Sample:
    """How many of a corpus's scored texts a benchmark takes, each kind in a fixed shuffle.

    An item's `sample_place` is 1, 2, 3 if it has labels, and -1, -2, -3 if it has none.
    """

    labelled: int
    unlabelled: int

    def __len__(self) -> int:
        return self.labelled + self.unlabelled

    @property
    def places(self) -> range:
        return range(-self.unlabelled or 1, self.labelled + 1)


@dataclass(frozen=True)
class Examples:
    """Labelled texts to learn from. They never include the texts to be scored."""

    given_texts: list[str] | Callable[[], list[str]]
    """A function is called only if `texts` is read. A baseline learns from the labels alone."""
    gold: np.ndarray
    is_dev: np.ndarray
    group_keys: list[str | None] | None = None
    """Each text's value in the corpus's group column, if it has one."""
    corpora: np.ndarray | None = None
    """If they are from several corpora, the number of each text's. 0 is the one that leads."""
    languages: tuple[str, ...] = ()
    """The language of each of those corpora."""

    @cached_property
    def texts(self) -> list[str]:
        return self.given_texts() if callable(self.given_texts) else self.given_texts

    def __len__(self) -> int:
        return len(self.gold)

    def text_languages(self, otherwise: str) -> list[str]:
        if self.corpora is None:
            return [otherwise] * len(self)
        return [self.languages[number] for number in self.corpora]

    def gold_to_tune_on(self) -> np.ndarray:
        """For calibration and thresholds: the leading corpus's labels, and the others' only for the
        emotions that it lacks. How common an emotion is does not carry over between corpora.
        """
        if self.corpora is None:
            return self.gold
        leads = self.corpora == 0
        is_led = (self.gold[leads] != NOT_ANNOTATED).any(axis=0)
        return np.where(~leads[:, None] & is_led, NOT_ANNOTATED, self.gold)

    def subset(self, rows: np.ndarray) -> "Examples":
        indices = np.arange(len(self))[rows]
        keys = self.group_keys and [self.group_keys[i] for i in indices]
        texts = [self.texts[i] for i in indices]
        corpora = None if self.corpora is None else self.corpora[indices]
        return Examples(
            texts, self.gold[indices], self.is_dev[indices], keys, corpora, self.languages
        )


@dataclass(frozen=True)
class TrainingData:
    """A corpus that a detector learned from in another workspace, where its hash finds it again."""

    corpus: str
    training_hash: str
    language: str
    texts: int
    label_origin: LabelOrigin
    credit: str
    terms: str
