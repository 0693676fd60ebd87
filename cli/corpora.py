"""Commands that read users' files."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from ..core.errors import UserError
from ..core.paths import user_path
from . import files
from .benchmarks import leaderboards
from .common import Dollars, LeastCoverage, Tokens, TrainedOn, connect_prefect, spending

if TYPE_CHECKING:
    from ..core.corpus_spec import CorpusSpec
    from ..db.corpora import Version

app = typer.Typer()


@app.command()
@files.with_flags(files.COLUMNS | files.CORPUS | files.DIALECT)
def ingest(
    sources: Annotated[
        list[str],
        typer.Argument(help="A catalog name, a YAML spec, or your own files or a pattern."),
    ],
    name: Annotated[
        str | None, typer.Option(help="The corpus's name. Default: the file's, or the folder's.")
    ] = None,
    language: files.Language = None,
    *,
    fields: dict[str, Any],
) -> None:
    """Store and validate a corpus, and show its health."""
    from ..runtime.spec_files import catalog_names

    given = fields | {
        key: value for key, value in (("name", name), ("language", language)) if value
    }
    spec = _corpus_spec(sources, given)
    if spec.name in catalog_names("corpora") and (given or [spec.name] != sources):
        raise UserError(f"'{spec.name}' is a built-in corpus. Give yours another name with --name.")
    connect_prefect()
    from .. import flows

    print_health(flows.ingest(spec))


def _corpus_spec(sources: list[str], given: dict[str, Any]) -> "CorpusSpec":
    from ..core.corpus_spec import CorpusSpec
    from ..core.specs import is_spec_file, validated
    from ..corpora.sources import existing
    from ..runtime.spec_files import corpus_spec

    first = user_path(sources[0])
    is_catalog_name = not (first.suffix or first.is_file() or re.search(r"[/*]", sources[0]))
    if len(sources) == 1 and (is_spec_file(sources[0]) or is_catalog_name):
        return corpus_spec(sources[0], **given)
    paths = [files.absolute(source) for source in sources]
    found = [
        each for path in paths for each in ([Path(path)] if "://" in path else existing(Path(path)))
    ]
    if "language" not in given:
        raise UserError("Name the texts' language, as in --language pt.")
    fields: dict[str, Any] = {"files": paths}
    if "name" not in given:
        # A pattern's own folders count, so that the name holds when more files arrive.
        folder = Path(os.path.commonpath([Path(path).parent for path in paths])).resolve()
        folder = next(each for each in (folder, *folder.parents) if each.is_dir())
        is_one_file = found == [Path(paths[0])]
        fields |= {"name": first.stem if is_one_file else folder.name, "named_after": paths[0]}
    return validated(CorpusSpec, fields | given, sources[0])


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
        shown = {"emotion": "emotion", "present": "present", "share": "share"}
        shown["not annotated"] = "not_annotated"
        if any(row.agreement is not None for row in health.labels):
            shown |= {"agreement": "agreement", "annotator F1": "annotator_f1"}
            shown["Krippendorff's alpha"] = "krippendorff_alpha"
        print_table(list(shown), [[getattr(r, c) for c in shown.values()] for r in health.labels])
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
@files.with_flags(files.COLUMNS | files.DIALECT)
def import_predictions(
    file: str,
    corpus: Annotated[str, typer.Option(help="The corpus that the predictions are about.")],
    detector: Annotated[str, typer.Option(help="The name to show them under.")],
    match_by: Annotated[
        Literal["auto", "id", "text"],
        typer.Option(help="By default an id counts only where the texts agree."),
    ] = "auto",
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
    *,
    fields: dict[str, Any],
) -> None:
    """Put an outside system's labels or scores on the leaderboard."""
    source, layout = files.file_and_layout(file, fields)
    connect_prefect()
    from .. import flows

    declared = None if training_corpora is None else files.listed(training_corpora)
    with leaderboards() as shown:
        shown.append(
            flows.import_predictions(
                source, corpus, detector, layout, threshold, declared, least_coverage, match_by
            )
        )


@app.command()
@files.with_flags(
    {name: files.COLUMNS[name] for name in ("text_column", "emotions")} | files.DIALECT
)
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
    budget: Dollars = None,
    token_budget: Tokens = None,
    *,
    fields: dict[str, Any],
) -> None:
    """Label a file: its rows in order, with labels and scores added."""
    source, layout = files.file_and_layout(file, fields)
    language = files.checked_language(language)
    with spending(budget, token_budget, dry_run=False) as session:
        from .. import flows

        rows = flows.predict(
            source, detector, output, trained_on, language, layout, session=session
        )
        print(f"Wrote {rows:,} rows to {output}")
