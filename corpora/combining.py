"""Several files as one table. Their names may say which split, emotion or annotator each holds."""

from ..core.chunked import ChunkedTable
from ..core.errors import UserError
from ..core.labels import normalize_name
from ..core.repeats import has_repeats
from ..core.wording import format_list
from ..workspace.progress import log
from .annotation_tools import is_doccano
from .columns import id_column, text_column
from .emotion_files import by_emotion
from .file_names import named_in, stems_of
from .label_columns import named_as_labels
from .sources import Part
from .spec import CorpusSpec
from .splits import SPLIT_NAMES
from .table import FILE, FILE_SPLIT, NO_ANSWER, STEM, USUAL_LABEL_NAMES, Table

FILE_ATTRIBUTE = "file"


def combine(parts: list[Part], spec: CorpusSpec) -> tuple[Table, CorpusSpec]:
    """The table, and the spec with what the files turned out to be."""
    tables = _spelled_alike([part.table for part in parts], spec)
    stems = stems_of([table.name for table in tables])
    splits = _splits(parts, stems, spec)
    tables = [
        table.with_values({FILE: table.name, STEM: stem, FILE_SPLIT: split})
        for table, stem, split in zip(tables, stems, splits, strict=True)
    ]
    if len(tables) > 1 and spec.each_file in ("auto", "emotion"):
        tables, spec = by_emotion(tables, stems, spec)
    table = _stacked(tables, spec)
    if spec.each_file == "auto" and len(tables) > 1 and _is_doccano_team(table, spec):
        spec = spec.model_copy(update={"each_file": "annotator"})
    are_parts = spec.each_file in ("auto", "part") and not any(splits)
    if are_parts and (len(parts) > 1 or parts[0].is_matched) and not table.find(FILE_ATTRIBUTE):
        table = table.with_copy(FILE_ATTRIBUTE, STEM)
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
        names = {
            c: spellings.setdefault(roles.get(c) or normalize_name(c), c) for c in table.columns
        }
        is_clear = len(set(names.values())) == len(names)
        sources = {names.get(c, c) if is_clear else c: c for c in table.frame.columns}
        renamed.append(Table(table.name, table.frame.renamed(sources)))
    return renamed


def _splits(parts: list[Part], stems: list[str], spec: CorpusSpec) -> list[str | None]:
    given: list[str | None] = [part.split for part in parts]
    has_column = spec.split_column or any(part.table.find("split") for part in parts)
    is_settled = any(given) or has_column or len(parts) == 1 or spec.each_file == "part"
    if is_settled and spec.each_file != "split":
        return given
    found = [own or named_in(stem, SPLIT_NAMES.get) for own, stem in zip(given, stems, strict=True)]
    if all(found):
        pairs = [f"{stem} is {split}" for stem, split in zip(stems, found, strict=True)]
        log.info("Splits by the files' names: %s", format_list(pairs))
    elif any(found) or spec.each_file == "split":
        raise UserError(
            f"The name of {parts[found.index(None)].table.name} does not say train, dev or test.\n"
            "Rename it, or pass --each-file part for a corpus without splits."
        )
    return found


def _stacked(tables: list[Table], spec: CorpusSpec) -> Table:
    holds_labels = named_as_labels(spec)
    columns = dict.fromkeys(c for table in tables for c in table.columns if holds_labels(c))
    frames = [
        table.frame.with_values({c: NO_ANSWER for c in columns if c not in table.columns})
        for table in tables
    ]
    return Table(tables[0].name, ChunkedTable.stacked(frames))


def _is_doccano_team(table: Table, spec: CorpusSpec) -> bool:
    """Doccano writes all the texts once for each member of a project."""
    return is_doccano(table) and not spec.votes and has_repeats(table.frame, "id")
