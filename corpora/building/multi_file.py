"""Combining several files into one table.

A file's name may say which split, emotion or annotator it holds.
"""

from ...core.chunked import ChunkedTable
from ...core.equal_rows import has_repeats
from ...core.errors import UserError
from ...core.labels import normalize_name
from ...core.options import option
from ...core.wording import format_list
from ...workspace.progress import log
from ..columns import id_column, text_column
from ..labels.annotation_tools import is_doccano
from ..labels.columns import label_name_matcher
from ..labels.emotion_files import adapt_emotion_files
from ..spec import CorpusSpec
from ..table import FILE, FILE_SPLIT, NO_ANSWER, STEM, USUAL_LABEL_NAMES, Table
from .file_names import distinguishing_stems, meaning_of_stem
from .sources import Part
from .splits import SPLIT_NAMES

FILE_ATTRIBUTE = "file"
"""The attribute that names each text's file, where the files are plain parts of a corpus."""


def combine_files(parts: list[Part], spec: CorpusSpec) -> tuple[Table, CorpusSpec]:
    """Stack the files' tables, adding the columns FILE, STEM and FILE_SPLIT.

    Returns:
        The table, and the spec updated with what each file turned out to hold.
    """
    if spec.query:  # Its files are only the chunks of one result.
        frame = ChunkedTable.concat([part.table.frame for part in parts])
        name = parts[0].table.name
        return Table(name, frame.with_values({FILE: name, STEM: name, FILE_SPLIT: None})), spec
    tables = _unify_column_names([part.table for part in parts], spec)
    stems = distinguishing_stems([table.name for table in tables])
    splits = _file_splits(parts, stems, spec)
    tables = [
        table.with_values({FILE: table.name, STEM: stem, FILE_SPLIT: split})
        for table, stem, split in zip(tables, stems, splits, strict=True)
    ]
    if len(tables) > 1 and spec.each_file in ("auto", "emotion"):
        tables, spec = adapt_emotion_files(tables, stems, spec)
    table = _concat_tables(tables, spec)
    if spec.each_file == "auto" and len(tables) > 1 and _is_doccano_team(table, spec):
        spec = spec.model_copy(update={"each_file": "annotator"})
    are_plain_parts = spec.each_file in ("auto", "part") and not any(splits)
    may_be_several = len(parts) > 1 or parts[0].file.is_matched
    if are_plain_parts and may_be_several and not table.find(FILE_ATTRIBUTE):
        table = table.with_copy(FILE_ATTRIBUTE, STEM)
    return table, spec


def _unify_column_names(tables: list[Table], spec: CorpusSpec) -> list[Table]:
    """Give each column the name that it has in the first file with such a column.

    Columns match by their role, or else by their normalised names.
    """
    if len(tables) == 1:
        return tables
    first_spellings: dict[str, str] = {}
    unified = []
    for table in tables:
        roles = _column_roles(table, spec)
        new_names = {}
        for column in table.columns:
            key = roles.get(column) or normalize_name(column)
            new_names[column] = first_spellings.setdefault(key, column)
        if len(set(new_names.values())) < len(new_names):
            new_names = {}  # Two of the file's columns would get one name.
        sources = {new_names.get(column, column): column for column in table.frame.columns}
        unified.append(Table(table.name, table.frame.renamed(sources)))
    return unified


def _column_roles(table: Table, spec: CorpusSpec) -> dict[str, str]:
    """Map the text, id and label columns to keys that no user's column can have."""
    roles = {text_column(table, spec): "\0text"}
    if not spec.id_column:
        ids = id_column(table, spec)
        if ids:
            roles[ids] = "\0id"
    if not (spec.label_column or spec.label_columns or spec.labels == "none"):
        labels = table.find_unambiguous(USUAL_LABEL_NAMES, "label_column")
        if labels:
            roles[labels] = "\0label"
    return roles


def _file_splits(parts: list[Part], stems: list[str], spec: CorpusSpec) -> list[str | None]:
    """Return each file's split, from the spec or else from its name, or None."""
    given: list[str | None] = [part.file.source.split for part in parts]
    has_column = spec.split_column or any(part.table.find("split") for part in parts)
    is_settled = any(given) or has_column or len(parts) == 1 or spec.each_file == "part"
    if is_settled and spec.each_file != "split":
        return given
    splits = [
        split or meaning_of_stem(stem, SPLIT_NAMES.get)
        for split, stem in zip(given, stems, strict=True)
    ]
    if all(splits):
        pairs = [f"{stem} is {split}" for stem, split in zip(stems, splits, strict=True)]
        log.info("Splits by the files' names: %s", format_list(pairs))
    elif any(splits) or spec.each_file == "split":
        raise UserError(
            f"The name of {parts[splits.index(None)].table.name} does not say train, dev or test.\n"
            f"Rename it, or pass {option('each_file', 'part')} for a corpus without splits."
        )
    return splits


def _concat_tables(tables: list[Table], spec: CorpusSpec) -> Table:
    """Stack tables. A label column that a file lacks is not annotated there, rather than empty."""
    is_label_name = label_name_matcher(spec)
    label_columns = dict.fromkeys(
        column for table in tables for column in table.columns if is_label_name(column)
    )
    frames = []
    for table in tables:
        missing = [column for column in label_columns if column not in table.columns]
        frames.append(table.frame.with_values(dict.fromkeys(missing, NO_ANSWER)))
    return Table(tables[0].name, ChunkedTable.concat(frames))


def _is_doccano_team(table: Table, spec: CorpusSpec) -> bool:
    """Return whether this is doccano's export of all the texts once for each project member."""
    return is_doccano(table) and not spec.votes and has_repeats(table.frame, "id")
