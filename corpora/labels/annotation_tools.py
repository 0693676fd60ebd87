"""Interpreting the columns that Label Studio, doccano and Prodigy export."""

import json
from contextlib import suppress

import polars as pl

from ...core.errors import UserError
from ...core.options import option
from ...core.wording import count_of, inflect
from ...workspace.progress import log
from ..columns import text_column
from ..spec import CorpusSpec
from ..table import NO_ANSWER, USUAL_LABEL_NAMES, Table, is_blank
from .columns import emotion_columns, holds_labels
from .named_cells import LabelNames

_LABEL_STUDIO_KEYS = {"id", "annotator", "annotation_id"}
LABEL_STUDIO_COLUMNS = _LABEL_STUDIO_KEYS | {"lead_time", "created_at", "updated_at", "agreement"}
"""The columns that Label Studio adds to an export for its own bookkeeping."""
_PRODIGY_ANNOTATORS = ("_annotator_id", "_session_id", "annotator")


def is_doccano(table: Table) -> bool:
    """Return whether a table has the columns of a doccano export."""
    return {"id", "label", "Comments"} <= set(table.columns)


def is_label_studio(table: Table) -> bool:
    """Return whether a table has the columns of a Label Studio export."""
    return set(table.columns) >= _LABEL_STUDIO_KEYS


def adapt_tool_export(table: Table, spec: CorpusSpec) -> tuple[Table, CorpusSpec]:
    """Rewrite an annotation tool's export, and its spec, so that its labels read like any others.

    Any other table is returned unchanged.
    """
    if spec.labels == "none" or spec.annotator_columns:
        return table, spec
    if is_label_studio(table):
        return _adapt_label_studio(table, spec)
    if _is_prodigy(table, spec):
        return _adapt_prodigy(table, spec)
    if is_doccano(table) and not spec.blanks:
        # doccano writes the same for a text without an emotion and for one that nobody has seen.
        labels = table.frame["label"]
        _warn_of_unanswered(table, is_blank(labels) | (labels == "[]"))
        return table, spec.model_copy(update={"blanks": "unannotated"})
    return table, spec


def _warn_of_unanswered(table: Table, is_unanswered: pl.Series) -> None:
    count = int(is_unanswered.sum())
    if count:
        log.warning(
            "%s: %s %s no label chosen, and %s as not annotated. If %s no emotion, pass %s.",
            table.name,
            count_of(count, "row"),
            inflect(count, "has", "have"),
            inflect(count, "counts", "count"),
            inflect(count, "it has", "they have"),
            option("blanks", "absent"),
        )


def _adapt_label_studio(table: Table, spec: CorpusSpec) -> tuple[Table, CorpusSpec]:
    """Find the label columns, and mark the tasks that nobody has done as not annotated."""
    is_done = ~is_blank(table.frame["annotation_id"])
    if spec.label_column or spec.label_columns:
        columns = [table.column(name) for name in spec.label_columns or [str(spec.label_column)]]
    else:
        columns = emotion_columns(table, spec)
        if not columns and is_done.any():
            columns = [_find_question_column(table, spec)]
            log.info("Reading labels from column '%s'", columns[0])
            spec = spec.model_copy(update={"label_column": columns[0]})
    if spec.label_column and not spec.blanks:
        _warn_of_unanswered(table, is_done & is_blank(table.frame[columns[0]]))
    labels = (table.frame[column].set(~is_done, NO_ANSWER) for column in columns)
    return table.with_columns(*labels), spec


def _find_question_column(table: Table, spec: CorpusSpec) -> str:
    """Return the column of choices, which Label Studio names after the project's question."""
    excluded = {text_column(table, spec), *LABEL_STUDIO_COLUMNS}
    questions = [
        column
        for column in table.columns
        if column not in excluded and not column.startswith("data_")
    ]
    names = LabelNames(spec)
    usual = table.find(*USUAL_LABEL_NAMES)
    likely = [
        column for column in questions if column == usual or holds_labels(table, column, names)
    ]
    candidates = likely or questions
    if len(candidates) != 1:
        raise UserError(
            f"{table.name}: pass {option('label_column')} with the one that holds the annotators' "
            f"choices: {', '.join(candidates[:20])}."
        )
    return candidates[0]


def _is_prodigy(table: Table, spec: CorpusSpec) -> bool:
    """Return whether a table has labels, and a column `answer` that mostly holds verdicts."""
    column = table.find("answer")
    if not column or spec.label_columns or spec.label_column == column:
        return False
    has_labels = spec.label_column or table.find("accept", *USUAL_LABEL_NAMES)
    verdicts = _prodigy_answers(table).is_in(["accept", "reject", "ignore"]).sum()
    filled = (~is_blank(table.frame[column])).sum()
    return bool(has_labels) and verdicts > filled / 2


def _prodigy_answers(table: Table) -> pl.Series:
    return table.frame[table.column("answer")].fill_null("").str.strip_chars().str.to_lowercase()


def _adapt_prodigy(table: Table, spec: CorpusSpec) -> tuple[Table, CorpusSpec]:
    """Keep only the accepted labels, and read the rows as votes if texts repeat."""
    column = table.column(spec.label_column or str(table.find("accept", *USUAL_LABEL_NAMES)))
    annotator = spec.annotator_column or table.find(*_PRODIGY_ANNOTATORS)
    rows = pl.DataFrame(
        {
            "text": table.frame[text_column(table, spec)],
            "label": table.frame[column],
            "answer": _prodigy_answers(table),
            "annotator": table.frame[table.column(annotator)].fill_null("") if annotator else "",
        }
    )
    unaccepted = int((rows["answer"] != "accept").sum())
    if unaccepted:
        log.info(
            "%s %s no labels",
            count_of(unaccepted, "rejected or ignored row"),
            inflect(unaccepted, "gives", "give"),
        )
    labels = _accepted_labels(is_multiple_choice=column == "accept").fill_null(NO_ANSWER)
    labelled = table.with_columns(rows.select(labels.alias(column)).to_series())
    changes = {"label_column": column, "label_map": _choice_names(table, spec) | spec.label_map}
    if rows["text"].is_duplicated().any() and spec.each_file != "annotator":
        annotator = annotator or "annotator"
        labelled = labelled.with_columns(rows["annotator"].replace("", "unnamed").alias(annotator))
        changes["annotator_column"] = annotator
    return labelled, spec.model_copy(update=changes)


def _accepted_labels(is_multiple_choice: bool) -> pl.Expr:
    """Return the expression for a Prodigy row's label cell, which is null if it gives no labels.

    In a multiple-choice task, a row lists the options that were ticked. In a binary task, it has one
    label that was accepted or rejected, so an annotator's rows on a text are taken together.
    """
    label = pl.col("label")
    is_accepted = pl.col("answer") == "accept"
    if is_multiple_choice:
        return pl.when(is_accepted).then(label)
    accepted = label.filter(is_accepted).unique().sort().str.join("|").over("text", "annotator")
    # Rejecting a label that someone else accepted is a vote against it.
    is_disputed = (pl.col("answer") == "reject") & is_accepted.any().over("text", "label")
    return (
        pl.when(is_accepted).then(accepted).when(is_disputed & (accepted == "")).then(pl.lit("[]"))
    )


def _choice_names(table: Table, spec: CorpusSpec) -> dict[str, str]:
    """Map the numeric ids of Prodigy's options to the emotions that their texts name."""
    if "options" not in table.columns:
        return {}
    names = LabelNames(spec)
    emotion_of: dict[str, str] = {}
    for cell in table.frame["options"].drop_nulls().unique():
        with suppress(ValueError, TypeError, KeyError):
            for choice in json.loads(cell):
                choice_id = str(choice["id"])
                if not choice_id.isdigit():
                    continue
                emotion = names.of(choice["text"])
                if emotion_of.setdefault(choice_id, emotion) != emotion:
                    raise UserError(f"{table.name}: option {choice_id} has two meanings.")
    return emotion_of
