"""The table of a regression's coefficients, with a row for each term and a column for each emotion."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from ..corpora.attributes import AS_LOGARITHM
from .blocks import Table
from .chapter import Row
from .language import Estimate, Words
from .share_sentences import group_name

_EMOTIONS_IN_A_TABLE = 4


def coefficient_tables(say: Words, rows: Sequence[Row], title: str) -> list[Table]:
    """Tabulate the tested coefficients in percentage points, a few emotions at a time."""
    cells = {
        (_term_name(say, row), row["emotion"]): Estimate(row["estimate"], row["low"], row["high"])
        for row in sorted(rows, key=lambda row: (row["is_control"], row["place"]))
        if row["estimate"] is not None
    }
    terms = list(dict.fromkeys(term for term, _ in cells))
    emotions = sorted({emotion for _, emotion in cells})
    tables = []
    for start in range(0, len(emotions), _EMOTIONS_IN_A_TABLE):
        columns = emotions[start : start + _EMOTIONS_IN_A_TABLE]
        body = [
            [term, *(_in_points(cells.get((term, emotion))) for emotion in columns)]
            for term in terms
        ]
        header = [
            say("column.term"),
            *(say("column.emotion_in_points", emotion=name) for name in say.emotions(columns)),
        ]
        formats = ["", *["points"] * len(columns)]
        tables.append(Table(say("controls.table", title=title), header, formats, body))
    return tables


def _in_points(estimate: Estimate | None) -> Estimate | None:
    return estimate and estimate.times(100)


def _term_name(say: Words, row: Row) -> str:
    term = row["term"]
    if row["reference"] is not None:
        category, reference = (group_name(say, row[name]) for name in ("category", "reference"))
        return say("controls.term.category", term=term, category=category, reference=reference)
    if row["category"] is not None:
        return say("controls.term.missing", term=term.removesuffix(AS_LOGARITHM))
    if term.endswith(AS_LOGARITHM):
        return say("controls.term.logarithm", term=term.removesuffix(AS_LOGARITHM))
    return say("controls.term.number", term=term)


def untested_controls(say: Words, rows: Sequence[Row], names_categories: bool) -> Iterator[str]:
    """Yield the controls' terms that have no coefficient, by reason.

    Without `names_categories`, only their attributes are named, since a category may have one text.
    """
    terms = defaultdict(list)
    for row in rows:
        if row["is_control"] and row["untested_because"]:
            name = _term_name(say, row)
            if row["category"] is not None and not names_categories:
                name = say("controls.term.some", term=row["term"])
            terms[row["untested_because"]].append(name)
    for reason, names in terms.items():
        why = say.name("untested", reason)
        yield say("controls.untested_terms", terms=list(dict.fromkeys(names)), reason=why)
    is_skewed = any(
        row["untested_because"] == "too few labels"
        and row["category"] is None
        and not row["term"].endswith(AS_LOGARITHM)
        for row in rows
    )
    if is_skewed:
        yield say("controls.try_logarithm")
