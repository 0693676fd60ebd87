"""Corpora with a file for each emotion.

Such a file either lists the texts that have its emotion, or says 0 or 1 for each of its texts.
"""

import polars as pl

from ...core.errors import UserError
from ...core.labels import OTHER_EMOTIONS
from ...core.options import option
from ...core.wording import format_list
from ...workspace.progress import log
from ..building.file_names import meaning_of_stem, words_in
from ..building.splits import SPLIT_NAMES
from ..columns import id_column, text_column
from ..spec import CorpusSpec
from ..table import STEM, Table
from ..texts import clean_texts
from .binary_cells import holds_flags
from .columns import label_name_matcher
from .named_cells import LabelNames

_LABEL_COLUMN = "label"
_ANNOTATOR_COLUMN = "annotator"


def adapt_emotion_files(
    tables: list[Table], stems: list[str], spec: CorpusSpec
) -> tuple[list[Table], CorpusSpec]:
    """If each file holds one emotion, rewrite the tables and the spec to name it in a column.

    Otherwise return them unchanged.
    """
    if spec.labels == "none":
        return tables, spec
    is_label_name = label_name_matcher(spec)
    column_sets = {frozenset(filter(is_label_name, table.columns)) for table in tables}
    columns = frozenset().union(*column_sets)
    are_disjoint = sum(map(len, column_sets)) == len(columns)
    if all(column_sets) and len(column_sets) > 1 and are_disjoint:
        # The files' own columns already say which emotions, or annotators, each holds.
        changes = {} if spec.annotator_columns else {"each_file": "emotion"}
        return tables, spec.model_copy(update=changes)
    if columns and (len(column_sets) > 1 or not _are_binary_columns(tables, columns, spec)):
        return tables, spec
    emotion_of = _emotions_by_stem(stems, spec)
    if not emotion_of:
        return tables, spec

    pairs = [f"{stem} is {emotion}" for stem, emotion in emotion_of.items()]
    log.info("By the files' names: %s", format_list(pairs))
    emotions = tuple(sorted(set(emotion_of.values())))
    changes = {"each_file": "emotion", "emotions": spec.emotions or emotions}
    if not columns:
        if spec.each_file == "auto":
            for table in tables:
                _check_is_a_list(table, spec)
        return _label_listed_texts(tables, emotion_of, spec), spec.model_copy(update=changes)
    changes |= {"label_column": None, "label_columns": emotions}
    if spec.annotator_columns:
        changes |= {"annotator_columns": (), "annotator_column": _ANNOTATOR_COLUMN}
    renamed = [
        named
        for table, stem in zip(tables, stems, strict=True)
        for named in _name_after_emotion(table, columns, emotion_of[stem], spec)
    ]
    return renamed, spec.model_copy(update=changes)


def _are_binary_columns(tables: list[Table], columns: frozenset[str], spec: CorpusSpec) -> bool:
    """Return whether the shared label columns, one or one for each annotator, say yes or no."""
    if len(columns) > 1 and not spec.annotator_columns:
        return False
    if spec.label_names or any(label.isdigit() for label in spec.label_map):
        return False  # The numbers stand for labels.
    return all(
        holds_flags(table.frame[column], spec, or_numbers=True)
        for table in tables
        for column in columns
    )


def _emotions_by_stem(stems: list[str], spec: CorpusSpec) -> dict[str, str]:
    """Return each file's emotion, or nothing if the files are not named after several emotions."""
    names = LabelNames(spec.model_copy(update={"emotions": ()}))
    known = names.allowed | OTHER_EMOTIONS | set(LabelNames(spec).declared)

    def emotion_of_word(word: str) -> str | None:
        emotion = names.of(word)
        return emotion if emotion in known else None

    emotions = {stem: meaning_of_stem(stem, emotion_of_word) for stem in stems}
    if spec.each_file == "emotion":
        return {stem: emotion or names.of(stem) for stem, emotion in emotions.items()}
    if not all(emotions.values()) or len(set(emotions.values())) == 1:
        return {}

    def other_words(stem: str) -> tuple[str, ...]:
        words = words_in(stem)
        return tuple(
            word for word in words if not emotion_of_word(word) and word not in SPLIT_NAMES
        )

    if len(set(map(other_words, stems))) > 1:
        raise UserError(
            f"The names {format_list(stems, 4)} hold emotions, and differ in more than that.\n"
            f"If each file has the emotion in its name, pass {option('each_file', 'emotion')}; "
            f"else {option('each_file', 'part')}."
        )
    return {stem: str(emotion) for stem, emotion in emotions.items()}


def _check_is_a_list(table: Table, spec: CorpusSpec) -> None:
    """Refuse a file with a column of numbers, which may say that some texts lack its emotion."""
    for column in set(table.columns) - {text_column(table, spec), id_column(table, spec)}:
        # An intensity may come with a description, as in "0: no anger can be inferred".
        cells = table.frame[column].str.replace(r"^(-?\d+):.*", "$1")
        if holds_flags(cells, spec, or_numbers=True):
            raise UserError(
                f"{table.name}: does column '{column}' say which texts have the file's emotion?\n"
                f"If so, pass it as {option('label_column')}. "
                f"If they all have it, pass {option('each_file', 'emotion')}."
            )


def _label_listed_texts(
    tables: list[Table], emotion_of: dict[str, str], spec: CorpusSpec
) -> list[Table]:
    """Add a label column that gives each text the emotions of all the files that list it."""
    texts_by_file = [clean_texts(table.frame[text_column(table, spec)]) for table in tables]
    pairs = pl.concat(
        pl.DataFrame({"text": texts, "label": table.frame[STEM].replace_strict(emotion_of)})
        for texts, table in zip(texts_by_file, tables, strict=True)
    )
    labels = pairs.group_by("text").agg(pl.col("label").unique().sort().str.join("|"))
    return [
        table.with_columns(
            texts.replace_strict(labels["text"], labels["label"]).alias(_LABEL_COLUMN)
        )
        for texts, table in zip(texts_by_file, tables, strict=True)
    ]


def _name_after_emotion(
    table: Table, columns: frozenset[str], emotion: str, spec: CorpusSpec
) -> list[Table]:
    """Return a table for each of a file's 0/1 columns, with that column named after the emotion."""
    tables = []
    for column in sorted(columns):
        frame = table.frame.drop(columns).with_columns(table.frame[column].alias(emotion))
        if spec.annotator_columns:
            frame = frame.with_values({_ANNOTATOR_COLUMN: column})
        tables.append(Table(table.name, frame))
    return tables
