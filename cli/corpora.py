"""Commands that read users' files."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..core.errors import UserError
from . import files
from .benchmarks import leaderboards
from .common import Dollars, LeastCoverage, Tokens, TrainedOn, connect_prefect, spending

if TYPE_CHECKING:
    from ..db.corpora import Version

app = typer.Typer()


@app.command()
def ingest(
    source: Annotated[str, typer.Argument(help="A catalog name, a YAML spec, or your own file.")],
    name: Annotated[
        str | None, typer.Option(help="The corpus's name. Default: the file's.")
    ] = None,
    language: files.Language = None,
    text_column: files.TextColumn = None,
    id_column: files.IdColumn = None,
    label_column: files.LabelColumn = None,
    label_columns: files.LabelColumns = None,
    split_column: Annotated[str | None, typer.Option(help="Holds train, dev or test.")] = None,
    group_column: Annotated[
        str | None,
        typer.Option(
            metavar="COLUMN", help="Texts with one value here, such as an author, belong together."
        ),
    ] = None,
    emotions: files.Emotions = None,
    label_map: files.LabelMap = None,
    labels: files.LabelMode = "auto",
    sheet: files.Sheet = None,
    encoding: files.Encoding = None,
) -> None:
    """Store and validate a corpus, and show its health."""
    from ..core.corpus_spec import CorpusSpec
    from ..core.specs import catalog_names, is_spec_file, read_fields, validated

    columns = {"text_column": text_column, "id_column": id_column, "split_column": split_column}
    layout = files.layout(
        label_columns, emotions, label_map, label_column=label_column, labels=labels, **columns
    )
    own = {"name": name, "language": language, "group_column": group_column}
    given = layout.model_dump(exclude_defaults=True) | {
        key: value for key, value in own.items() if value
    }
    if is_spec_file(source) or not (Path(source).suffix or Path(source).is_file()):
        fields = read_fields("corpora", source) | given
    elif not language:
        raise UserError("Name the texts' language, as in --language pt.")
    else:
        fields = {
            "name": Path(source).stem,
            "files": [files.source(source, sheet, encoding)],
        } | given
    spec = validated(CorpusSpec, fields, source)
    if spec.name in catalog_names("corpora") and (given or spec.name != source):
        raise UserError(f"'{spec.name}' is a built-in corpus. Give yours another name with --name.")
    connect_prefect()
    from .. import flows

    print_health(flows.ingest(spec))


def print_health(version: "Version") -> None:
    from ..core.wording import without_negatives
    from ..db.health import corpus_health
    from ..db.validations import emotions_without_negatives
    from .tables import print_table, say

    health = corpus_health(version.corpus)
    facts = health.overall
    kind = (
        "single-label"
        if version.single_label
        else "multi-label"
        if version.emotions
        else "no labels"
    )
    origin = ", model-labelled" if version.label_origin == "model" else ""
    say(f"{version.corpus}, version {version.version}: {facts.texts:,} texts, {kind}{origin}")
    if version.emotions:
        how = (
            f"the {version.scored_split} split"
            if version.scored_split
            else "5-fold cross-validation"
        )
        say(f"Trained detectors are scored by {how}.\n")
        voted = any(row.annotator_f1 is not None for row in health.labels)
        columns = ["emotion", "present", "share", "not annotated", "annotator F1"][
            : 5 if voted else 4
        ]
        rows = [
            (r.emotion, r.present, r.share, r.not_annotated, r.annotator_f1) for r in health.labels
        ]
        print_table(columns, [row[: len(columns)] for row in rows])
    say(f"\nWords in a text: {facts.min_words} to {facts.max_words}, median {facts.median_words}")
    say(f"Duplicates: {facts.duplicates:,} exact, {facts.near_duplicates:,} near")
    by = f" of near-duplicates and of '{version.group_column}'" if version.group_column else ""
    say(f"Groups{by}: {facts.groups:,}, the largest with {facts.largest_group:,} of the texts")
    say(f"Texts with conflicting labels: {facts.conflicting_texts:,}")
    for overlap in health.overlaps:
        both = f"in both {overlap.split_a} and {overlap.split_b}"
        say(
            f"Texts {both}: {overlap.exact_texts:,} exact, {overlap.texts - overlap.exact_texts:,} near"
        )
        if version.group_column:
            say(f"Groups {both}: {overlap.groups:,}")
    if lacking := emotions_without_negatives(version):
        say(f"It cannot be benchmarked. {without_negatives(lacking)}")
    if facts.nul_bytes_removed:
        say(f"NUL bytes removed: {facts.nul_bytes_removed:,}")
    for label, note in (("Credit", version.credit), ("Terms", version.terms)):
        if note:
            say(f"{label}: {note}")


@app.command()
def import_predictions(
    file: str,
    corpus: Annotated[str, typer.Option(help="The corpus that the predictions are about.")],
    detector: Annotated[str, typer.Option(help="The name to show them under.")],
    text_column: files.TextColumn = None,
    id_column: files.IdColumn = None,
    label_column: files.LabelColumn = None,
    label_columns: files.LabelColumns = None,
    emotions: files.Emotions = None,
    label_map: files.LabelMap = None,
    threshold: Annotated[
        float | None, typer.Option(help="Present from this score. Default: 0.5.")
    ] = None,
    training_corpora: Annotated[
        str | None,
        typer.Option(
            metavar="A,B", help="What the system learned from, to count leaks; '' for nothing."
        ),
    ] = None,
    least_coverage: LeastCoverage = 0.5,
    sheet: files.Sheet = None,
    encoding: files.Encoding = None,
) -> None:
    """Put an outside system's labels or scores on the leaderboard."""
    source = files.source(file, sheet, encoding)
    columns = {"text_column": text_column, "id_column": id_column, "label_column": label_column}
    layout = files.layout(label_columns, emotions, label_map, **columns)
    connect_prefect()
    from .. import flows

    declared = None if training_corpora is None else files.listed(training_corpora)
    with leaderboards() as shown:
        shown.append(
            flows.import_predictions(
                source, corpus, detector, layout, threshold, declared, least_coverage
            )
        )


@app.command()
def predict(
    file: str,
    detector: Annotated[
        str, typer.Option("--detector", "-d", help="A catalog name or a YAML spec.")
    ],
    output: Annotated[
        str, typer.Option("--output", "-o", help="A .csv, .xlsx, .jsonl or .parquet file.")
    ],
    trained_on: TrainedOn = None,
    language: files.Language = None,
    text_column: files.TextColumn = None,
    emotions: files.Emotions = None,
    sheet: files.Sheet = None,
    encoding: files.Encoding = None,
    budget: Dollars = None,
    token_budget: Tokens = None,
) -> None:
    """Label a file: its rows in order, with labels and scores added."""
    source = files.source(file, sheet, encoding)
    layout = files.layout(emotions=emotions, text_column=text_column)
    language = files.checked_language(language)
    with spending(budget, token_budget, dry_run=False):
        from .. import flows

        rows = flows.predict(source, detector, output, trained_on, language, layout)
        print(f"Wrote {rows:,} rows to {output}")
