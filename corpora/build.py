"""Makes a corpus out of the files that a spec names."""

import numpy as np
import polars as pl

from ..core.corpus import ABSENT, PRESENT, Corpus, Task
from ..core.corpus_spec import CorpusSpec, SourceFile
from ..core.errors import UserError, first_line
from ..core.labels import NEUTRAL, fold
from .columns import item_ids, text_column, with_texts
from .gold import read_gold
from .published import read_published
from .table import FILE, ROW, Table

_SPLIT = "\0split"
_SPLIT_NAMES: dict[str, str] = (
    dict.fromkeys(("train", "training", "treino", "treinamento"), "train")
    | dict.fromkeys(("dev", "val", "valid", "validation", "validacao", "desenvolvimento"), "dev")
    | dict.fromkeys(("test", "testing", "teste"), "test")
)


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
    ).with_columns(attributes=_as_json(pl.DataFrame(kept)) if kept else pl.lit("{}"))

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
        nul_bytes_removed=nul_bytes,
    )


def _read(source: SourceFile, spec: CorpusSpec) -> Table:
    if source.download:
        return read_published(source)
    return Table(
        source.label, pl.read_csv(str(source.path), infer_schema=False).with_row_index(ROW, 2)
    )


def _read_files(spec: CorpusSpec) -> Table:
    frames = []
    for source in spec.files:
        marks = {FILE: pl.lit(source.label), _SPLIT: pl.lit(source.split, pl.String)}
        frames.append(_read(source, spec).frame.with_columns(**marks))
    return Table(spec.files[0].label, pl.concat(frames, how="diagonal_relaxed"))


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
    if spec.min_words:
        table = table.filter(table.frame[text].str.count_matches(r"\S+") >= spec.min_words)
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


def _as_json(attributes: pl.DataFrame) -> pl.Series:
    trimmed = attributes.select(pl.all().str.strip_chars().replace("", None))
    return trimmed[sorted(trimmed.columns)].to_struct().struct.json_encode()
