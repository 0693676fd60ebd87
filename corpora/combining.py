"""Several files as one table. Their names may say which split, emotion or annotator each holds."""

import os
import re
from collections.abc import Callable
from pathlib import Path

import polars as pl

from ..core.corpus_spec import CorpusSpec
from ..core.errors import UserError
from ..core.labels import OTHER_EMOTIONS, fold
from ..core.progress import log
from ..core.wording import listed
from .columns import clean_texts, id_column, text_column
from .exports import is_doccano
from .flags import holds_flags
from .label_cells import LabelNames
from .sources import Part
from .splits import SPLIT_NAMES
from .table import FILE, FILE_SPLIT, NO_ANSWER, STEM, USUAL_LABEL_NAMES, Table

FILE_ATTRIBUTE, _FILE_LABEL = "file", "label"


def combine(parts: list[Part], spec: CorpusSpec) -> tuple[Table, CorpusSpec]:
    """The table, and the spec with what the files turned out to be."""
    tables = _spelled_alike([part.table for part in parts], spec)
    stems = _stems([table.name for table in tables])
    splits = _splits(parts, stems, spec)
    tables = [
        table.with_columns(
            pl.lit(table.name).alias(FILE),
            pl.lit(stem).alias(STEM),
            pl.lit(split, pl.String).alias(FILE_SPLIT),
        )
        for table, stem, split in zip(tables, stems, splits, strict=True)
    ]
    if len(tables) > 1 and spec.each_file in ("auto", "emotion"):
        tables, spec = _by_emotion(tables, stems, spec)
    table = _stacked(tables, spec)
    if spec.each_file == "auto" and len(tables) > 1 and _is_doccano_team(table, spec):
        spec = spec.model_copy(update={"each_file": "annotator"})
    are_parts = spec.each_file in ("auto", "part") and not any(splits)
    if are_parts and (len(parts) > 1 or parts[0].is_matched) and not table.find(FILE_ATTRIBUTE):
        table = table.with_columns(table.frame[STEM].alias(FILE_ATTRIBUTE))
    return table, spec


def _spelled_alike(tables: list[Table], spec: CorpusSpec) -> list[Table]:
    """The files of one corpus may name a column differently."""
    if len(tables) == 1:
        return tables
    spellings: dict[str, str] = {}
    renamed = []
    for table in tables:
        roles = {text_column(table, spec): "\0text"}
        if not spec.id_column and (ids := id_column(table, spec)):
            roles[ids] = "\0id"
        named = spec.label_column or spec.label_columns or spec.labels == "none"
        if not named and (labels := table.only(USUAL_LABEL_NAMES, "--label-column")):
            roles[labels] = "\0label"
        names = {c: spellings.setdefault(roles.get(c) or fold(c), c) for c in table.columns}
        is_clear = len(set(names.values())) == len(names)
        renamed.append(Table(table.name, table.frame.rename(names if is_clear else {})))
    return renamed


def _stems(names: list[str]) -> list[str]:
    """Each path from where the paths differ, without its ending."""
    paths = [Path(name).absolute() for name in names]
    shared = os.path.commonpath([path.parent for path in paths])
    return [path.relative_to(shared).with_suffix("").as_posix() for path in paths]


def _named(stem: str, meaning: Callable[[str], str | None]) -> str | None:
    """What the words of a file's name stand for, if that is one thing."""
    found = set(filter(None, map(meaning, re.findall(r"[^\W\d]+", fold(stem)))))
    return found.pop() if len(found) == 1 else None


def _splits(parts: list[Part], stems: list[str], spec: CorpusSpec) -> list[str | None]:
    given: list[str | None] = [part.split for part in parts]
    has_column = spec.split_column or any(part.table.find("split") for part in parts)
    is_settled = any(given) or has_column or len(parts) == 1 or spec.each_file == "part"
    if is_settled and spec.each_file != "split":
        return given
    found = [own or _named(stem, SPLIT_NAMES.get) for own, stem in zip(given, stems, strict=True)]
    if all(found):
        pairs = [f"{stem} is {split}" for stem, split in zip(stems, found, strict=True)]
        log.info("Splits by the files' names: %s", listed(pairs))
    elif any(found) or spec.each_file == "split":
        raise UserError(
            f"The name of {parts[found.index(None)].table.name} does not say train, dev or test.\n"
            "Rename it, or pass --each-file part for a corpus without splits."
        )
    return found


def _by_emotion(
    tables: list[Table], stems: list[str], spec: CorpusSpec
) -> tuple[list[Table], CorpusSpec]:
    """A file either lists the texts that have its emotion, or says 0 or 1 for each of its texts."""
    if spec.labels == "none" or spec.annotator_columns:
        return tables, spec
    names = LabelNames(spec)
    known = names.allowed | OTHER_EMOTIONS
    by_emotion = {"each_file": "emotion"}
    own = [frozenset(filter(_labels_in(spec), table.columns)) for table in tables]
    if all(own) and len(set(own)) > 1 and sum(map(len, set(own))) == len(frozenset().union(*own)):
        return tables, spec.model_copy(update=by_emotion)

    emotions = [_named(s, lambda w: names.of(w) if names.of(w) in known else None) for s in stems]
    if spec.each_file == "emotion":
        emotions = [found or names.of(s) for found, s in zip(emotions, stems, strict=True)]
    if not all(emotions) or len(set(emotions)) == 1:
        return tables, spec
    found = dict(zip(stems, map(str, emotions), strict=True))
    said = listed([f"{stem} is {emotion}" for stem, emotion in found.items()])
    declared = by_emotion | {"emotions": spec.emotions or tuple(sorted(set(found.values())))}
    if not any(own):
        log.info("Labels by the files' names: %s", said)
        return _labelled(tables, found, spec), spec.model_copy(update=declared)
    column = min(frozenset().union(*own))
    if set(own) != {frozenset([column])} or not all(_has_flags(t, column, spec) for t in tables):
        return tables, spec
    log.info("The emotion of column '%s', by the files' names: %s", column, said)
    frames = [t.frame.rename({column: found[s]}) for t, s in zip(tables, stems, strict=True)]
    declared |= {"label_column": None, "label_columns": tuple(dict.fromkeys(found.values()))}
    tables = [Table(table.name, frame) for table, frame in zip(tables, frames, strict=True)]
    return tables, spec.model_copy(update=declared)


def _has_flags(table: Table, column: str, spec: CorpusSpec) -> bool:
    numbered = spec.label_names or any(label.isdigit() for label in spec.label_map)
    return not numbered and holds_flags(table.frame[column], spec, or_numbers=True)


def _labelled(tables: list[Table], emotions: dict[str, str], spec: CorpusSpec) -> list[Table]:
    """A text that is in several files has all their emotions."""
    texts = [clean_texts(table.frame[text_column(table, spec)]) for table in tables]
    pairs = pl.concat(
        pl.DataFrame({"text": own, "label": table.frame[STEM].replace_strict(emotions)})
        for own, table in zip(texts, tables, strict=True)
    )
    joined = pairs.group_by("text").agg(pl.col("label").unique().sort().str.join("|"))
    return [
        table.with_columns(own.replace_strict(joined["text"], joined["label"]).alias(_FILE_LABEL))
        for own, table in zip(texts, tables, strict=True)
    ]


def _labels_in(spec: CorpusSpec) -> Callable[[str], bool]:
    """Tells the columns that may hold labels by their names."""
    names = LabelNames(spec)
    given = [*filter(None, [spec.label_column]), *spec.label_columns, *spec.annotator_columns]
    wanted = set(map(fold, given or USUAL_LABEL_NAMES))
    emotions = set() if given else names.allowed | OTHER_EMOTIONS
    return lambda column: fold(column) in wanted or names.of(column) in emotions


def _stacked(tables: list[Table], spec: CorpusSpec) -> Table:
    holds_labels = _labels_in(spec)
    columns = dict.fromkeys(c for table in tables for c in table.columns if holds_labels(c))
    frames = [
        table.frame.with_columns(
            pl.lit(NO_ANSWER).alias(column) for column in columns if column not in table.columns
        )
        for table in tables
    ]
    return Table(tables[0].name, pl.concat(frames, how="diagonal_relaxed"))


def _is_doccano_team(table: Table, spec: CorpusSpec) -> bool:
    """doccano writes all the texts once for each member of a project."""
    return is_doccano(table) and not spec.votes and table.frame["id"].is_duplicated().any()
