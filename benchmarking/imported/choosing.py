"""Which columns of a file hold the predictions, when it may hold the gold labels too."""

import re
from dataclasses import dataclass, field

from ...core.errors import UserError
from ...core.labels import normalize_name
from ...core.wording import format_list
from ...corpora.flags import holds_flags
from ...corpora.label_cells import LabelNames
from ...corpora.label_columns import holds_labels
from ...corpora.spec import Layout
from ...corpora.table import USUAL_LABEL_NAMES, Table
from ...models.output_columns import LABELS_COLUMN, SCORE_PREFIX, STATUS_COLUMN

_PREDICTED = re.compile(r"\b(pred(s|ict\w*|ic[ao]\w*|it[oa]s?)?|previs\w*|y ?hat)\b")
_SCORED = re.compile(r"\b(scores?|p|prob\w*|logits?|conf\w*)\b")
_GOLD = re.compile(r"\b(gold|true|truth|actual|human|manual|expected|target|real|gabarito)\b")
_MEND = "Name the predictions with --label-column or --label-columns."


@dataclass(frozen=True)
class Columns:
    """One column of labels, a column for each label, or both as `predict` writes them."""

    listed: str | None = None
    each: dict[str, str] = field(default_factory=dict)
    """From a column to its emotion."""
    is_certain: bool = True
    """Whether the user or the names say that these are predictions."""

    @property
    def names(self) -> list[str]:
        return [self.listed] if self.listed else list(self.each)


def prediction_columns(table: Table, others: list[str], layout: Layout) -> Columns:
    names = LabelNames(layout)
    if layout.label_columns:
        columns = map(table.column, layout.label_columns)
        return Columns(each={c: (_split_name(c, names) or ("", names.of(c)))[1] for c in columns})
    families: dict[str, dict[str, str]] = {}
    for column in others:
        if split := _split_name(column, names):
            affix, emotion = split
            if not affix or holds_flags(table.frame[column], layout, or_numbers=True):
                families.setdefault(affix, {})[column] = emotion
    chosen = (
        Columns(table.column(layout.label_column))
        if layout.label_column
        else _only_reading(table, others, families, names)
    )
    if chosen.listed == LABELS_COLUMN:
        return Columns(LABELS_COLUMN, families.get(_words(SCORE_PREFIX), {}))
    return chosen


def is_about_scores(column: str) -> bool:
    return bool(_SCORED.search(_words(column)))


def _words(name: str) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.findall(r"\w+", normalize_name(spaced)))


def _split_name(column: str, names: LabelNames) -> tuple[str, str] | None:
    """`pred_anger` is the affix `pred` and the emotion `anger`."""
    if names.of(column) in names.allowed:
        return "", names.of(column)
    words = _words(column).split()[:10]
    for cut in range(1, len(words)):
        start, end = " ".join(words[:cut]), " ".join(words[cut:])
        for affix, label in ((start, end), (end, start)):
            if names.of(label) in names.allowed:
                return affix, names.of(label)
    return None


def _only_reading(
    table: Table, others: list[str], families: dict[str, dict[str, str]], names: LabelNames
) -> Columns:
    in_families = {column for family in families.values() for column in family}
    single = [c for c in others if c not in in_families and not c.endswith(STATUS_COLUMN)]
    readable = [c for c in single if holds_labels(table, c, names)]
    if names.places():  # Vectors of scores
        readable += [
            c
            for c in single
            if c not in readable
            and is_about_scores(c)
            and table.frame[c].str.starts_with("[").any()
        ]
    usual = [c for c in single if normalize_name(c) in map(normalize_name, USUAL_LABEL_NAMES)]
    predicted = [c for c in single if _PREDICTED.search(_words(c))]
    # One that cannot be read must give its error, and not make way for the gold labels.
    predicted = [c for c in predicted if c in readable or not is_about_scores(c)]
    affixes = [affix for affix in families if not _GOLD.search(affix)]
    by_certainty = [
        [Columns(c) for c in [c for c in predicted if c in readable] or predicted]
        + [Columns(each=families[a]) for a in affixes if _PREDICTED.search(a)],
        [Columns(c) for c in readable if is_about_scores(c)]
        + [Columns(each=families[a]) for a in affixes if _SCORED.search(a)],
        [Columns(c, is_certain=False) for c in single if c in usual or c in readable]
        + [
            Columns(each=families[affix], is_certain=False)
            for affix in affixes
            if not affix or len(families[affix]) > 1
        ],
    ]
    found = next((each for each in by_certainty if each), [])
    found = [each for each in found if not _GOLD.search(_words(each.listed or ""))]
    if len(found) > 1:
        shown = " or in ".join(format_list(each.names, 3) for each in found[:5])
        raise UserError(f"{table.name}: the predictions may be in {shown}.\n{_MEND}")
    if not found:
        raise UserError(f"{table.name} predicts none of the corpus's emotions. {_MEND}")
    return found[0]
