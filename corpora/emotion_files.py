"""A file for each emotion. It lists the texts that have it, or says 0 or 1 for each of its texts."""

import polars as pl

from ..core.errors import UserError
from ..core.labels import OTHER_EMOTIONS
from ..core.wording import format_list
from ..workspace.progress import log
from .columns import id_column, text_column
from .file_names import named_in, words_in
from .flags import holds_flags
from .label_cells import LabelNames
from .label_columns import named_as_labels
from .spec import CorpusSpec
from .splits import SPLIT_NAMES
from .table import STEM, Table
from .texts import clean_texts

_FILE_LABEL, _ANNOTATOR = "label", "annotator"


def by_emotion(
    tables: list[Table], stems: list[str], spec: CorpusSpec
) -> tuple[list[Table], CorpusSpec]:
    """The tables and the spec as they are, unless the files hold an emotion each."""
    if spec.labels == "none":
        return tables, spec
    own = [frozenset(filter(named_as_labels(spec), table.columns)) for table in tables]
    columns = frozenset().union(*own)
    if all(own) and len(set(own)) > 1 and sum(map(len, set(own))) == len(columns):
        is_by_column = not spec.annotator_columns
        return tables, spec.model_copy(update={"each_file": "emotion"} if is_by_column else {})
    are_flags = set(own) == {columns} and (len(columns) == 1 or spec.annotator_columns)
    are_flags = are_flags and all(_has_flags(t, c, spec) for t in tables for c in columns)
    if (columns and not are_flags) or not (emotions := _emotions(stems, spec)):
        return tables, spec
    log.info(
        "By the files' names: %s", format_list([f"{stem} is {e}" for stem, e in emotions.items()])
    )
    distinct = tuple(sorted(set(emotions.values())))
    changes = {"each_file": "emotion", "emotions": spec.emotions or distinct}
    if not columns:
        for table in tables if spec.each_file == "auto" else ():
            _check_is_a_list(table, spec)
        return _labelled(tables, emotions, spec), spec.model_copy(update=changes)
    changes |= {"label_column": None, "label_columns": distinct}
    if spec.annotator_columns:
        changes |= {"annotator_columns": (), "annotator_column": _ANNOTATOR}
    renamed = []
    for table, stem in zip(tables, stems, strict=True):
        for column in sorted(columns):
            frame = table.frame.drop(columns).with_columns(
                table.frame[column].alias(emotions[stem])
            )
            by = {_ANNOTATOR: column} if spec.annotator_columns else {}
            renamed.append(Table(table.name, frame.with_values(by)))
    return renamed, spec.model_copy(update=changes)


def _emotions(stems: list[str], spec: CorpusSpec) -> dict[str, str]:
    """Of each file, if their names give several."""
    names = LabelNames(spec.model_copy(update={"emotions": ()}))
    known = names.allowed | OTHER_EMOTIONS | {*LabelNames(spec).declared}

    def emotion(word: str) -> str | None:
        return names.of(word) if names.of(word) in known else None

    found = {stem: named_in(stem, emotion) for stem in stems}
    if spec.each_file == "emotion":
        return {stem: named or names.of(stem) for stem, named in found.items()}
    if not all(found.values()) or len(set(found.values())) == 1:
        return {}
    others = {
        tuple(w for w in words_in(s) if not emotion(w) and w not in SPLIT_NAMES) for s in stems
    }
    if len(others) > 1:
        raise UserError(
            f"The names {format_list(stems, 4)} hold emotions, and differ in more than that.\nIf each "
            "file has the emotion in its name, pass --each-file emotion; else --each-file part."
        )
    return {stem: str(named) for stem, named in found.items()}


def _check_is_a_list(table: Table, spec: CorpusSpec) -> None:
    """A column of numbers may say that some of its texts lack the emotion."""
    for column in set(table.columns) - {text_column(table, spec), id_column(table, spec)}:
        if holds_flags(
            table.frame[column].str.replace(r"^(-?\d+):.*", "$1"), spec, or_numbers=True
        ):
            raise UserError(
                f"{table.name}: does column '{column}' say which texts have the file's emotion?\n"
                "If so, pass it as --label-column. If they all have it, pass --each-file emotion."
            )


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
