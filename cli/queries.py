"""Commands that only read."""

import csv
import json
import math
import sys
from collections.abc import Iterable
from decimal import Decimal
from itertools import islice
from typing import Annotated, Any, Literal

import typer

from ..core.errors import UserError, suggest_choices
from ..core.wording import formula_safe

app = typer.Typer()
_TABLE_ROWS = 1000


@app.command()
def compare(corpus: str, detector_a: str, detector_b: str) -> None:
    """Test whether two detectors differ on a corpus, with a paired permutation test."""
    from ..benchmarking.queries import results
    from ..corpora.queries import versions
    from .tables import ends, print_table, say

    if not (version := versions.current_version(corpus)):
        raise UserError(
            f"No corpus '{corpus}' is stored. {suggest_choices(corpus, versions.stored_names())}"
        )
    scored = results.scored_detectors(version.id)
    for name in (detector_a, detector_b):
        if name not in scored:
            raise UserError(f"'{name}' has no result on {corpus}. {suggest_choices(name, scored)}")
    if not (tests := results.paired_tests(version.id, detector_a, detector_b)):
        raise UserError(
            "Name two detectors that were scored on the same texts and share an emotion."
        )
    main = next((test for test in tests if test.metric == "macro_f1"), tests[0])
    sample = "a SAMPLE of " if main.n < version.labelled_texts else ""
    texts = f"{sample}{main.n:,} texts in {main.groups:,} groups"
    say(f"{detector_a} minus {detector_b} on {corpus}, {texts}\n")
    print_table(
        ["metric", "difference", "low", "high", "p (Holm)"],
        [(t.metric, t.difference, *ends(t.low, t.high), f"{t.p_value:.3g}") for t in tests],
    )
    say()
    by_emotion = results.f1_by_emotion(main.evaluation_a, main.evaluation_b)
    print_table(["F1", detector_a, detector_b, "difference"], by_emotion)
    if main.metric != "macro_f1" or main.p_value >= 0.05:
        say("\nThese texts cannot tell the two apart in macro-F1.")
    else:
        say(f"\n{detector_a if main.difference > 0 else detector_b} has the higher macro-F1.")
    if version.label_origin == "model":
        say("These texts are model-written and model-labelled: the scores are not results.")


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help="One SELECT statement.")],
    format: Annotated[Literal["table", "csv", "json"], typer.Option()] = "table",
) -> None:
    """Query the warehouse, read-only. The view `view_columns` describes the others."""
    from ..db.reader import read_only
    from .tables import print_table

    with read_only(query) as (columns, rows):
        if format == "table":
            print_table(columns, islice(rows, _TABLE_ROWS))
            if next(rows, None):
                print(f"Cut at {_TABLE_ROWS} rows. --format csv gives all.", file=sys.stderr)
        elif format == "csv":
            writer = csv.writer(sys.stdout, lineterminator="\n")
            writer.writerow(map(formula_safe, columns))
            writer.writerows([_csv_cell(value) for value in row] for row in rows)
        else:
            _print_json(columns, rows)


def _plain(value: Any) -> Any:
    """Numbers as psql writes them, and as JSON allows them."""
    if not isinstance(value, float | Decimal):
        return value
    if not math.isfinite(value):
        return str(value)
    return int(value) if value == int(value) else float(value)


def _csv_cell(value: Any) -> Any:
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=str)
    return formula_safe(value) if isinstance(value, str) else _plain(value)


def _print_json(columns: list[str], rows: Iterable[tuple[Any, ...]]) -> None:
    from ..db.reader import check_distinct

    check_distinct(columns)
    print("[", end="")
    for index, row in enumerate(rows):
        record = dict(zip(columns, map(_plain, row), strict=True))
        print(",\n" if index else "\n", json.dumps(record, ensure_ascii=False, default=str), end="")
    print("\n]")


@app.command("list")
def list_catalog(
    shelf: Annotated[Literal["corpora", "detectors", "studies", "groupings"], typer.Argument()],
) -> None:
    """List the built-in corpora, detectors or studies, and your own stored corpora."""
    from ..workspace.spec_files import catalog_names, read_fields
    from .tables import say

    entries = {name: read_fields(shelf, name) for name in catalog_names(shelf)}
    if shelf == "corpora":
        entries = entries | {k: v for k, v in _stored_corpora().items() if k not in entries}
    for name, fields in entries.items():
        language = f" ({fields['language']})" if shelf == "corpora" else ""
        say(f"{name}{language}\n    {fields.get('description', '')}")
        for key in ("credit", "terms"):
            if fields.get(key):
                say(f"    {key.capitalize()}: {fields[key]}")


def _stored_corpora() -> dict[str, dict[str, Any]]:
    from ..db.connection import query
    from ..db.embedded import EmbeddedPostgres
    from ..workspace.settings import Settings

    settings = Settings()
    if not settings.database_url and not EmbeddedPostgres(settings).data.exists():
        return {}
    rows = query("""
        SELECT corpus, language, credit, terms,
               format('%s stored texts%s', texts,
                      CASE label_origin WHEN 'model' THEN ', model-labelled' END) AS description
        FROM corpora ORDER BY corpus
    """)
    return {row.corpus: dict(row._mapping) for row in rows}
