"""The commands that only read: `compare`, `sql` and `list`."""

import sys
from collections.abc import Sequence
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..core.errors import UserError, suggest_choices
from ..core.wording import MODEL_LABELS_NOTE

if TYPE_CHECKING:
    from ..corpora.queries.versions import CorpusVersion

app = typer.Typer()
_MAX_TABLE_ROWS = 1000
_PAPERS = "Paper A is doi:10.3390/ai6100249, and paper B is arXiv:2510.19668."


@app.command()
def compare(
    corpus: Annotated[str, typer.Argument(help="A corpus on which both were benchmarked.")],
    detector_a: Annotated[
        str, typer.Argument(help="One detector, by its name on the leaderboard.")
    ],
    detector_b: Annotated[str, typer.Argument(help="The other detector.")],
) -> None:
    """Test whether two detectors differ on a corpus, with a paired permutation test."""
    from ..benchmarking.queries import results
    from ..core.statistics import SIGNIFICANCE_LEVEL
    from .tables import interval_cells, print_line, print_table

    version, tests = _stored_tests(corpus, detector_a, detector_b)
    main_test = next((test for test in tests if test.metric == "macro_f1"), tests[0])

    sample = "a SAMPLE of " if main_test.n < version.labelled_texts else ""
    texts = f"{sample}{main_test.n:,} texts in {main_test.groups:,} groups"
    print_line(f"{detector_a} minus {detector_b} on {corpus}, {texts}\n")
    rows = [
        (test.metric, test.difference, *interval_cells(test.low, test.high), f"{test.p_value:.3g}")
        for test in tests
    ]
    print_table(["metric", "difference", "low", "high", "p (Holm)"], rows)
    print_line()
    by_emotion = results.f1_by_emotion(main_test.evaluation_a, main_test.evaluation_b)
    print_table(["F1", detector_a, detector_b, "difference"], by_emotion)

    if main_test.metric != "macro_f1" or main_test.p_value >= SIGNIFICANCE_LEVEL:
        print_line("\nThese texts cannot tell the two apart in macro-F1.")
    else:
        winner = detector_a if main_test.difference > 0 else detector_b
        print_line(f"\n{winner} has the higher macro-F1.")
    if version.label_origin == "model":
        print_line(MODEL_LABELS_NOTE)


def _stored_tests(
    corpus: str, detector_a: str, detector_b: str
) -> tuple["CorpusVersion", Sequence[Any]]:
    """Return a corpus's current version and its paired tests of two detectors, or say what is amiss."""
    from ..benchmarking.queries import results
    from ..corpora.queries import versions

    version = versions.current_version(corpus)
    if not version:
        raise UserError(
            f"No corpus '{corpus}' is stored. {suggest_choices(corpus, versions.stored_names())}"
        )
    scored = results.scored_detectors(version.id)
    for name in (detector_a, detector_b):
        if name not in scored:
            raise UserError(f"'{name}' has no result on {corpus}. {suggest_choices(name, scored)}")
    tests = results.paired_tests(version.id, detector_a, detector_b)
    if not tests:
        raise UserError(
            "Name two detectors that were scored on the same texts and share an emotion."
        )
    return version, tests


@app.command()
def sql(
    query: Annotated[str, typer.Argument(help="One SELECT statement.")],
    format: Annotated[
        Literal["table", "csv", "json"],
        typer.Option(help=f"How to print the rows. A table shows the first {_MAX_TABLE_ROWS:,}."),
    ] = "table",
) -> None:
    """Query the warehouse, read-only. The view `view_columns` describes the others."""
    from ..db.reader import check_distinct, read_only
    from .tables import print_csv, print_json, print_table

    with read_only(query) as (columns, rows):
        if format == "table":
            print_table(columns, islice(rows, _MAX_TABLE_ROWS))
            if next(rows, None):
                print(f"Cut at {_MAX_TABLE_ROWS} rows. --format csv gives all.", file=sys.stderr)
        elif format == "csv":
            print_csv(columns, rows)
        else:
            check_distinct(columns)
            print_json(columns, rows)


@app.command("list")
def list_catalog(
    section: Annotated[
        Literal["corpora", "detectors", "studies", "groupings"],
        typer.Argument(help="What to list."),
    ],
) -> None:
    """List the built-in corpora, detectors or studies, and your own stored corpora."""
    from ..workspace.spec_files import catalog_names, read_fields
    from .tables import print_line

    entries = {name: read_fields(section, name) for name in catalog_names(section)}
    if section == "corpora":
        from ..db.listing import stored_corpora

        for name, fields in stored_corpora().items():
            entries.setdefault(name, fields)
    for name, fields in entries.items():
        language = f" ({fields['language']})" if section == "corpora" else ""
        print_line(f"{name}{language}\n    {fields.get('description', '')}")
        for key in ("credit", "terms"):
            if fields.get(key):
                print_line(f"    {key.capitalize()}: {fields[key]}")
    print_line(f"\n{_PAPERS}")
