"""Taking a filled sheet back."""

from collections.abc import Sequence

import polars as pl

from ..core.corpus import LabelOrigin
from ..core.corpus_spec import Layout, SourceFile
from ..core.errors import UserError
from ..core.hashing import file_digest
from ..core.labels import fold
from ..core.measuring import UNNAMED
from ..core.wording import listed
from ..corpora.sheets.matching import Keys, match_rows, spellings
from ..corpora.sheets.reading import annotators_of, open_sheet, read_answers, votes_of
from ..corpora.sources import existing, files_at
from ..corpora.table import Table
from ..db import corpora, draws, labels
from ..db.corpora import Version
from ..db.draws import Draw
from ..jobs.runs import Run
from ..jobs.storing import store_with_new_labels
from ..runtime import files
from ..runtime.prefect_runs import task


@task("find {source.label}")
def find_sheets(source: SourceFile, corpus: str, only_new: bool) -> list[SourceFile]:
    """Adding an old sheet again would undo the corrections that were made since."""
    reference = files.anchored(str(source.path))
    paths = files_at(reference) if only_new else existing(files.local_path(reference))
    return [
        source.model_copy(
            update={"path": reference if paths == [files.local_path(reference)] else str(path)}
        )
        for path in paths
        if not (only_new and labels.was_added(corpus, file_digest(path)))
    ]


@task("read {source.label}")
def add_sheet(
    source: SourceFile,
    version: Version,
    annotator: str | None,
    layout: Layout,
    label_origin: LabelOrigin,
    may_be_blank: bool,
    run: Run,
) -> list[str]:
    """Stores all of its labels or none, and says what came back."""
    corpus, path, earlier = version.corpus, str(source.path), draws.draws_of(version.corpus)
    digest, table = file_digest(files.local_path(path)), open_sheet(source)
    text_ids = _text_ids(table, version, earlier)
    on_it = {each for each in text_ids if each is not None}
    answered = _draws_answered(on_it, earlier)
    asked = list(dict.fromkeys(emotion for draw in answered for emotion in draw.emotions))
    answers = read_answers(table, layout, version.task, asked)
    stored, names = labels.added_labels(corpus), annotators_of(table, annotator)
    spelled = {fold(name): name for name in (*names.unique().sort(), *stored["annotator"].unique())}
    names = names.replace({name: spelled[fold(name)] for name in names.unique()})
    votes = votes_of(table, text_ids, names, answers)
    if votes.is_empty():
        if may_be_blank:
            return [f"{table.name} has no labels yet."]
        raise UserError(f"{table.name} has no labels yet. Fill in its cells with 0 and 1.")

    changed = votes.join(stored, ["text_id", "annotator", "emotion"])
    changed = changed.filter(pl.col("present") != pl.col("present_right"))
    if not annotator:
        _check_one_annotator(changed, path, answered, table.name)
    labels.store_sheet(corpus, path, digest, label_origin, votes, [d.id for d in answered], run.id)

    back = votes.group_by("text_id").agg(emotions=pl.col("emotion").n_unique())
    said = [f"{len(back):,} of the {len(on_it):,} texts in {table.name} came back labelled."]
    if partly := (back["emotions"] < len(answers)).sum():
        said.append(f"{partly:,} of them have empty cells, which count as not annotated.")
    if lacking := [emotion for emotion in asked if emotion not in answers]:
        said.append(f"It has no column for {listed(lacking)}.")
    if len(changed):
        said.append(f"{len(changed):,} of its answers replace what the same annotator said before.")
    if not any(draw.purpose != "training" for draw in answered):
        said.append("They were not drawn at random by `sample`, so they correct no share.")
    return said


def _text_ids(table: Table, version: Version, earlier: Sequence[Draw]) -> list[int | None]:
    keys, corpus = Keys.of(table), version.corpus
    ids, texts = (
        [each for cell in cells for each in spellings(cell)] for cells in (keys.ids, keys.texts)
    )
    current = labels.items_named(version.id, ids, texts).with_columns(is_drawn=False)
    drawn = (draw.texts.with_columns(is_drawn=True).select(current.columns) for draw in earlier)
    deleted = corpora.deleted_digests(corpus, [])
    found = match_rows(table, keys, pl.concat([current, *drawn]), deleted, corpus)
    drawers = draws.corpora_that_drew([each for each in found if each is not None])
    if drawers and corpus not in drawers and table.find("id") and _is_a_sheet_of(drawers[0], found):
        raise UserError(
            f"{table.name} was drawn from {drawers[0]}, not from {corpus}. Nothing was added."
        )
    return found


def _is_a_sheet_of(corpus: str, text_ids: Sequence[int | None]) -> bool:
    """A few texts may have been drawn there by coincidence."""
    return any(
        2 * len(draw.text_ids & {*text_ids}) >= len(draw.text_ids) > 0
        for draw in draws.draws_of(corpus)
    )


def _draws_answered(on_it: set[int], earlier: Sequence[Draw]) -> list[Draw]:
    """The draws whose sheet this is, whole, in part or pasted together with others. A text that
    is on it for another reason must not pass for one that came back at random."""

    def part_here(draw: Draw) -> float:
        return len(draw.text_ids & on_it) / max(len(draw.text_ids), 1)

    series = draws.series_of(earlier)
    holding = [each for each in series if on_it <= set().union(*(d.text_ids for d in each))]
    if holding:
        best = max(reversed(holding), key=lambda each: max(map(part_here, each)))
        return [draw for draw in best if part_here(draw)]
    return [d for d in earlier if part_here(d) >= 0.5 or 2 * len(d.text_ids & on_it) > len(on_it)]


def _check_one_annotator(
    changed: pl.DataFrame, path: str, answered: Sequence[Draw], name: str
) -> None:
    """Two files without a name on them may be one person's drafts, or two people's work."""
    others = changed.filter(pl.col("annotator") == UNNAMED, pl.col("path") != path)
    if answered:
        again = [each for draw in answered for each in draw.came_back["text_id"]]
        others = others.filter(pl.col("text_id").is_in(again))
    if len(others):
        raise UserError(
            f"{name} differs in {len(others):,} answers from {others['path'][0]}, and was not added.\n"
            f"For a second person, pass --annotator NAME. For corrections, --annotator {UNNAMED}."
        )


@task("label {version.corpus}")
def relabel(version: Version) -> Version:
    return store_with_new_labels(version)


@task("show the agreement on {version.corpus}")
def agreement_on(version: Version) -> list[dict[str, object]]:
    return [
        {
            "emotion": row.emotion,
            "texts with two or more votes": row.texts,
            "agreement": row.agreement,
            "Krippendorff's alpha": row.krippendorff_alpha,
        }
        for row in labels.agreement(version.corpus)
    ]
