"""Finding the columns of a file that hold predictions, when it may hold the gold labels too."""

import re
from dataclasses import dataclass, field

from ...core.errors import UserError
from ...core.labels import normalize_name
from ...core.options import option
from ...core.wording import format_list
from ...corpora.labels.binary_cells import holds_flags
from ...corpora.labels.columns import holds_labels
from ...corpora.labels.named_cells import LabelNames
from ...corpora.spec import Layout
from ...corpora.table import USUAL_LABEL_NAMES, Table
from ...models.output_columns import LABELS_COLUMN, SCORE_PREFIX, STATUS_COLUMN

# Words in a column's name, in English and Portuguese, that tell what it holds.
_PREDICTION_WORDS = re.compile(r"\b(pred(s|ict\w*|ic[ao]\w*|it[oa]s?)?|previs\w*|y ?hat)\b")
_SCORE_WORDS = re.compile(r"\b(scores?|p|prob\w*|logits?|conf\w*)\b")
_GOLD_WORDS = re.compile(r"\b(gold|true|truth|actual|human|manual|expected|target|real|gabarito)\b")
_MAX_WORDS_IN_A_NAME = 10

_Families = dict[str, dict[str, str]]
"""Columns that share an affix, by that affix: {"pred": {"pred_joy": "joy", ...}}."""


@dataclass(frozen=True)
class PredictionColumns:
    """One column of labels, a column for each emotion, or both, as `predict` writes them."""

    labels: str | None = None
    by_emotion: dict[str, str] = field(default_factory=dict)
    """Maps a column to its emotion."""
    is_certain: bool = True
    """Whether the user, or the columns' names, say that these are predictions."""

    @property
    def names(self) -> list[str]:
        """The columns that decide the labels."""
        return [self.labels] if self.labels else list(self.by_emotion)


def find_prediction_columns(
    table: Table, candidates: list[str], layout: Layout
) -> PredictionColumns:
    """Return the columns that the user named, or else infer them from among the candidates."""
    names = LabelNames(layout)
    if layout.label_columns:
        by_emotion = {}
        for column in map(table.column, layout.label_columns):
            _, emotion = _split_affix(column, names) or ("", names.of(column))
            by_emotion[column] = emotion
        return PredictionColumns(by_emotion=by_emotion)
    families = _column_families(table, candidates, layout, names)
    if layout.label_column:
        chosen = PredictionColumns(table.column(layout.label_column))
    else:
        chosen = _infer_columns(table, candidates, families, names)
    if chosen.labels == LABELS_COLUMN:
        # This is the output of `predict`, which has the scores beside the labels.
        return PredictionColumns(LABELS_COLUMN, families.get(_as_words(SCORE_PREFIX), {}))
    return chosen


def is_score_name(column: str) -> bool:
    """Return whether a column's name suggests scores, as `confidence` and `p_joy` do."""
    return bool(_SCORE_WORDS.search(_as_words(column)))


def naming_hint() -> str:
    """Return the sentence that tells a user how to name the prediction columns."""
    return f"Name the predictions with {option('label_column')} or {option('label_columns')}."


def _as_words(name: str) -> str:
    """Turn a name such as `predLabel` or `Pred_Label` into "pred label"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"\w+", normalize_name(spaced)))


def _split_affix(column: str, names: LabelNames) -> tuple[str, str] | None:
    """Split `pred_anger` or `anger_pred` into ("pred", "anger"). None if it names no emotion."""
    if names.of(column) in names.allowed:
        return "", names.of(column)
    words = _as_words(column).split()[:_MAX_WORDS_IN_A_NAME]
    for cut in range(1, len(words)):
        start = " ".join(words[:cut])
        end = " ".join(words[cut:])
        for affix, label in ((start, end), (end, start)):
            if names.of(label) in names.allowed:
                return affix, names.of(label)
    return None


def _column_families(
    table: Table, candidates: list[str], layout: Layout, names: LabelNames
) -> _Families:
    """Group the columns that are named for an emotion by their affix."""
    families: _Families = {}
    for column in candidates:
        parts = _split_affix(column, names)
        if not parts:
            continue
        affix, emotion = parts
        if not affix or holds_flags(table.frame[column], layout, or_numbers=True):
            families.setdefault(affix, {})[column] = emotion
    return families


def _infer_columns(
    table: Table, candidates: list[str], families: _Families, names: LabelNames
) -> PredictionColumns:
    """Return the one plausible choice of columns, and refuse a file that has none or several."""
    choices = [
        choice
        for choice in _most_certain_choices(table, candidates, families, names)
        if not _GOLD_WORDS.search(_as_words(choice.labels or ""))
    ]
    if len(choices) > 1:
        shown = " or in ".join(format_list(choice.names, 3) for choice in choices[:5])
        raise UserError(f"{table.name}: the predictions may be in {shown}.\n{naming_hint()}")
    if not choices:
        raise UserError(f"{table.name} predicts none of the corpus's emotions. {naming_hint()}")
    return choices[0]


def _most_certain_choices(
    table: Table, candidates: list[str], families: _Families, names: LabelNames
) -> list[PredictionColumns]:
    """Return the columns named as predictions, or else as scores, or else any that hold labels."""
    in_families = {column for family in families.values() for column in family}
    single = [
        column
        for column in candidates
        if column not in in_families and not column.endswith(STATUS_COLUMN)
    ]
    readable = _readable_columns(table, single, names)
    affixes = [affix for affix in families if not _GOLD_WORDS.search(affix)]

    named = [column for column in single if _PREDICTION_WORDS.search(_as_words(column))]
    named_and_readable = [column for column in named if column in readable]
    # An unreadable prediction column must raise its error, and not make way for the gold labels.
    named = named_and_readable or [column for column in named if not is_score_name(column)]
    choices = [PredictionColumns(column) for column in named]
    choices += [
        PredictionColumns(by_emotion=families[affix])
        for affix in affixes
        if _PREDICTION_WORDS.search(affix)
    ]
    if choices:
        return choices

    choices = [PredictionColumns(column) for column in readable if is_score_name(column)]
    choices += [
        PredictionColumns(by_emotion=families[affix])
        for affix in affixes
        if _SCORE_WORDS.search(affix)
    ]
    if choices:
        return choices

    usual_names = {normalize_name(name) for name in USUAL_LABEL_NAMES}
    choices = [
        PredictionColumns(column, is_certain=False)
        for column in single
        if normalize_name(column) in usual_names or column in readable
    ]
    choices += [
        PredictionColumns(by_emotion=families[affix], is_certain=False)
        for affix in affixes
        if not affix or len(families[affix]) > 1
    ]
    return choices


def _readable_columns(table: Table, columns: list[str], names: LabelNames) -> list[str]:
    """Return the columns that hold labels or, if the emotions' order is known, score vectors."""
    with_labels = [column for column in columns if holds_labels(table, column, names)]
    if not names.count_numbered_labels():
        return with_labels
    with_vectors = [
        column
        for column in columns
        if column not in with_labels
        and is_score_name(column)
        and table.frame[column].str.starts_with("[").any()
    ]
    return with_labels + with_vectors
