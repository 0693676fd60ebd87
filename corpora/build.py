"""Makes a corpus out of the files that a spec names."""

from pathlib import Path

import numpy as np
import polars as pl

from ..core.corpus import ABSENT, PRESENT, Corpus, Task
from ..core.corpus_spec import CorpusSpec, SourceFile
from ..core.errors import Unavailable, UserError, first_line
from ..core.labels import NEUTRAL, emotion_name, fold
from ..core.settings import Settings
from ..core.words import word_counts
from .columns import clean_texts, item_ids, key_columns, text_column, with_texts
from .gold import label_columns, read_gold
from .published import read_published
from .readers import open_rows
from .table import FILE, Table, is_blank
from .votes import read_votes

_SPLIT = "\0split"
_SPLIT_NAMES: dict[str, str] = {
    **dict.fromkeys(("train", "training", "treino", "treinamento"), "train"),
    **dict.fromkeys(("dev", "val", "valid", "validation", "validacao", "desenvolvimento"), "dev"),
    **dict.fromkeys(("test", "testing", "teste"), "test"),
}


def build_corpus(spec: CorpusSpec) -> Corpus:
    table, nul_bytes = _without_nul(_read_files(spec))
    text = text_column(table, spec)
    id_column, ids = item_ids(table, spec)
    table = with_texts(
        _selected(Table(table.name, table.frame.with_columns(ids)), spec, text), text
    )
    split_column, splits = _splits(table, spec)
    gold = read_gold(table, spec)

    used = {text, id_column, split_column, ids.name, _SPLIT, *gold.columns}
    kept = {name: table.frame[name] for name in table.columns if name and name not in used}
    kept = {name: cells for name, cells in kept.items() if not is_blank(cells).all()}
    group_column = spec.group_column and table.column(spec.group_column)
    if group_column and group_column not in kept:
        problem = "holds texts, ids, labels or splits" if group_column in used else "is empty"
        raise UserError(f"{table.name}: the group column '{group_column}' {problem}.")
    if spec.merge_splits:
        kept["source_split"], splits = splits, pl.Series([None] * len(splits))
    items = pl.DataFrame(
        {
            "item_id": table.frame[ids.name],
            "text": table.frame[text].str.replace_many(spec.replace)
            if spec.replace
            else table.frame[text],
            "split": splits.cast(pl.String),
        }
    ).with_columns(attributes=_as_json(kept) if kept else pl.lit("{}"))

    matrix = gold.matrix
    if spec.require_emotion:
        rows = (matrix == PRESENT).any(axis=1)
        items, matrix = items.filter(rows), matrix[rows]
    has_neutral = NEUTRAL in gold.emotions or bool((matrix == ABSENT).all(axis=1).any())
    return Corpus(
        name=spec.name,
        task=Task(spec.language, gold.emotions, gold.single_label, has_neutral),
        items=items,
        gold=np.ascontiguousarray(matrix),
        label_origin=spec.label_origin,
        credit=spec.credit,
        terms=spec.terms,
        source=spec.model_dump(mode="json", exclude_defaults=True),
        votes=spec.votes
        and read_votes(_read(spec.votes.file, [spec.votes.id_column]), spec.votes, spec.label_map),
        nul_bytes_removed=nul_bytes,
        group_column=group_column or None,
    )


def check_supplied(source: SourceFile) -> Path | None:
    path = Settings().corpus_dir / source.supplied if source.supplied else None
    if path and not path.exists():
        raise Unavailable(f"This corpus has no public copy. Save yours as {path}.")
    return path


def _read(source: SourceFile, keys: list[str]) -> Table:
    if source.download:
        return read_published(source)
    if path := check_supplied(source):
        source = source.model_copy(update={"path": str(path), "supplied": None})
    return open_rows(source, keys).table()


def _read_files(spec: CorpusSpec) -> Table:
    tables = [_read(source, key_columns(spec)) for source in spec.files]
    first, frames = tables[0], []
    for table, source in zip(tables, spec.files, strict=True):
        marks = {FILE: pl.lit(table.name), _SPLIT: pl.lit(source.split, pl.String)}
        # The files of one corpus may spell a column's name differently.
        spelled = (
            {name: first.find(name) or name for name in table.columns} if table is not first else {}
        )
        frames.append(table.frame.rename(spelled).with_columns(**marks))
    return Table(first.name, pl.concat(frames, how="diagonal_relaxed"))


def _without_nul(table: Table) -> tuple[Table, int]:
    cells = [pl.nth(table.frame.get_column_index(name)) for name in table.columns]
    count = table.frame.select(pl.sum_horizontal(c.str.count_matches("\0").sum() for c in cells))
    cleaned = table.frame.with_columns(c.str.replace_all("\0", "") for c in cells)
    return Table(table.name, cleaned), count.item()


def _selected(table: Table, spec: CorpusSpec, text: str) -> Table:
    if spec.where:
        try:
            table = table.filter(pl.sql_expr(spec.where))
        except pl.exceptions.PolarsError as error:
            raise UserError(f"{spec.name}: where: {first_line(error)}") from None
    if spec.drop_labels and (column := label_columns(table, spec)[0]):
        unwanted, cells = (
            set(map(emotion_name, spec.drop_labels)),
            table.frame[column].fill_null(""),
        )
        table = table.filter(
            ~cells.is_in([c for c in cells.unique() if emotion_name(c) in unwanted])
        )
    if spec.min_words:
        table = table.filter(word_counts(table.frame[text]) >= spec.min_words)
    return table


def _splits(table: Table, spec: CorpusSpec) -> tuple[str | None, pl.Series]:
    by_file = table.frame[_SPLIT]
    if not by_file.has_nulls():
        return None, by_file
    column = table.column(spec.split_column) if spec.split_column else table.find("split")
    if not column:
        if by_file.count():
            raise UserError(f"{spec.name}: give every file a split, or none.")
        return None, by_file
    cells = by_file.fill_null(table.frame[column]).fill_null("")
    names = {cell: _SPLIT_NAMES.get(fold(cell)) for cell in cells.unique(maintain_order=True)}
    for cell, name in names.items():
        if name is None:
            table.fail(cells == cell, f"'{cell}' in column '{column}' is not train, dev or test.")
    return column, cells.replace_strict(names)


def _as_json(attributes: dict[str, pl.Series]) -> pl.Series:
    cleaned = {name: clean_texts(attributes[name]).replace("", None) for name in sorted(attributes)}
    return pl.DataFrame(cleaned).to_struct().struct.json_encode()
