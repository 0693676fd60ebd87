"""What the exports of Label Studio, doccano and Prodigy mean by their columns."""

import json
from contextlib import suppress

import polars as pl

from ..core.errors import UserError
from ..workspace.progress import log
from .columns import text_column
from .label_cells import LabelNames
from .label_columns import emotion_columns, holds_labels
from .spec import CorpusSpec
from .table import NO_ANSWER, USUAL_LABEL_NAMES, Table, is_blank

_LABEL_STUDIO = {"id", "annotator", "annotation_id"}
LABEL_STUDIO_COLUMNS = _LABEL_STUDIO | {"lead_time", "created_at", "updated_at", "agreement"}
_PRODIGY_ANNOTATORS = ("_annotator_id", "_session_id", "annotator")


def is_doccano(table: Table) -> bool:
    return {"id", "label", "Comments"} <= set(table.columns)


def is_label_studio(table: Table) -> bool:
    return set(table.columns) >= _LABEL_STUDIO


def adapt(table: Table, spec: CorpusSpec) -> tuple[Table, CorpusSpec]:
    if spec.labels == "none" or spec.annotator_columns:
        return table, spec
    if is_label_studio(table):
        return _label_studio(table, spec)
    if _is_prodigy(table, spec):
        return _prodigy(table, spec)
    if is_doccano(table) and not spec.blanks:
        # It writes the same for a text without an emotion and for one that nobody has seen.
        _say_unanswered(table, is_blank(table.frame["label"]) | (table.frame["label"] == "[]"))
        return table, spec.model_copy(update={"blanks": "unannotated"})
    return table, spec


def _say_unanswered(table: Table, rows: pl.Series) -> None:
    if count := rows.sum():
        log.warning(
            "%s: %d rows have no label chosen, and count as not annotated. "
            "If they have no emotion, pass --blanks absent.",
            table.name,
            count,
        )


def _label_studio(table: Table, spec: CorpusSpec) -> tuple[Table, CorpusSpec]:
    """The labels stand under whatever name the project gave its question."""
    done = ~is_blank(table.frame["annotation_id"])
    if spec.label_column or spec.label_columns:
        columns = [table.column(name) for name in spec.label_columns or [str(spec.label_column)]]
    elif not (columns := emotion_columns(table, spec)) and done.any():
        other = {text_column(table, spec), *LABEL_STUDIO_COLUMNS}
        questions = [c for c in table.columns if c not in other and not c.startswith("data_")]
        names, usual = LabelNames(spec), table.find(*USUAL_LABEL_NAMES)
        columns = [c for c in questions if c == usual or holds_labels(table, c, names)] or questions
        if len(columns) != 1:
            raise UserError(
                f"{table.name}: pass --label-column with the one that holds the annotators' "
                f"choices: {', '.join(columns[:20])}."
            )
        log.info("Reading labels from column '%s'", columns[0])
        spec = spec.model_copy(update={"label_column": columns[0]})
    if spec.label_column and not spec.blanks:
        _say_unanswered(table, done & is_blank(table.frame[columns[0]]))
    cells = (table.frame[column].set(~done, NO_ANSWER) for column in columns)
    return table.with_columns(*cells), spec


def _is_prodigy(table: Table, spec: CorpusSpec) -> bool:
    if not (column := table.find("answer")) or spec.label_columns or spec.label_column == column:
        return False
    has_labels = spec.label_column or table.find("accept", *USUAL_LABEL_NAMES)
    is_verdict = _answers(table).is_in(["accept", "reject", "ignore"])
    return bool(has_labels) and is_verdict.sum() > (~is_blank(table.frame[column])).sum() / 2


def _answers(table: Table) -> pl.Series:
    return table.frame[table.column("answer")].fill_null("").str.strip_chars().str.to_lowercase()


def _prodigy(table: Table, spec: CorpusSpec) -> tuple[Table, CorpusSpec]:
    """A row has the options that were ticked, or one label that was accepted or rejected."""
    column = table.column(spec.label_column or str(table.find("accept", *USUAL_LABEL_NAMES)))
    by = spec.annotator_column or table.find(*_PRODIGY_ANNOTATORS)
    rows = pl.DataFrame(
        {
            "text": table.frame[text_column(table, spec)],
            "label": table.frame[column],
            "answer": _answers(table),
            "by": table.frame[table.column(by)].fill_null("") if by else "",
        }
    )
    label, accepted = pl.col("label"), pl.col("answer") == "accept"
    cells = pl.when(accepted).then(label)
    if column != "accept":
        # Rejecting a label that someone else accepted is a vote against it.
        disputed = (pl.col("answer") == "reject") & accepted.any().over("text", "label")
        all_accepted = label.filter(accepted).unique().sort().str.join("|").over("text", "by")
        cells = pl.when(accepted).then(all_accepted).when(disputed & (all_accepted == ""))
        cells = cells.then(pl.lit("[]"))
    if left_out := (rows["answer"] != "accept").sum():
        log.info("%d rejected or ignored rows give no labels", left_out)
    labelled = table.with_columns(rows.select(cells.fill_null(NO_ANSWER).alias(column)).to_series())
    changes = {"label_column": column, "label_map": _option_names(table, spec) | spec.label_map}
    if rows["text"].is_duplicated().any() and spec.each_file != "annotator":
        by = by or "annotator"
        labelled = labelled.with_columns(rows["by"].replace("", "unnamed").alias(by))
        changes["annotator_column"] = by
    return labelled, spec.model_copy(update=changes)


def _option_names(table: Table, spec: CorpusSpec) -> dict[str, str]:
    """Where options have numbers for ids, their texts are the labels."""
    found: dict[str, str] = {}
    for cell in table.frame["options"].drop_nulls().unique() if "options" in table.columns else ():
        with suppress(ValueError, TypeError, KeyError):
            for option in (each for each in json.loads(cell) if str(each["id"]).isdigit()):
                name = LabelNames(spec).of(option["text"])
                if found.setdefault(str(option["id"]), name) != name:
                    raise UserError(f"{table.name}: option {option['id']} has two meanings.")
    return found
