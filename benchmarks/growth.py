"""`make bench ARGS=growth`: whether work and disk space grow only with what is new.

It follows an unlabelled corpus through scheduled use, once. Every time is that of a new process,
with the servers running. Each step's seconds also go to stderr as soon as it ends.
"""

import argparse
import sys
from collections.abc import Iterator
from pathlib import Path

import polars as pl
from posts import EMOTIONS, fill_sheet, make_posts
from scratch import Workspace, copy_detector, new_workspace, scratch_folder

from harness import Row, print_table
from released import released_programs

BASELINE = "6890192"
"""The commit whose first ingest ours is compared with."""
INGEST = "ingest posts/*.csv --name posts --language en"
MEASURE = "measure posts --detector ./tfidf --by date:month"
SAMPLE = f"sample --emotions {','.join(EMOTIONS)} --seed 0"
SMALL_SIZE, LABELS = 2000, 400
MAX_DISAGREEMENT = 0.001
"""The share of labels that may differ from the bare detector's, as by rounding at a threshold."""


def time_step(workspace: Workspace, arguments: str) -> float:
    """Run a command, and print and return its seconds."""
    seconds = workspace.time(arguments)
    print(f"{seconds:7.1f} s  {arguments}", file=sys.stderr, flush=True)
    return seconds


def time_row(work: str, seconds: float, base: float, target: float, check: tuple[str, bool]) -> Row:
    """Return the row of a time that may be at most `target` times the base."""
    work = f"{work} ({seconds:.1f} s against {base:.1f} s)"
    return Row(work, seconds / base, target, *check, at_most=True)


def disk_row(work: str, before: int, after: int, target: float, check: tuple[str, bool]) -> Row:
    """Return the row of the database's growth, in percent."""
    work = f"{work}, in % of the database ({(after - before) / 1e6:,.1f} of {before / 1e6:,.0f} MB)"
    return Row(work, 100 * (after / before - 1), target, *check, at_most=True)


def checksum(workspace: Workspace, columns: str) -> tuple[int, int]:
    """Return the number of texts of `posts`, and a checksum of some columns of `corpus_texts`."""
    row_hash = f"hashtextextended(concat_ws('|', {columns}), 0)"
    sql = f"SELECT count(*), sum({row_hash}) FROM corpus_texts WHERE corpus = 'posts'"
    return workspace.query(sql)[0]


def run_bare_detector(workspace: Workspace, file: str) -> tuple[float, pl.DataFrame]:
    """Return the seconds of the detector alone on a file, and its labels."""
    seconds = workspace.time_limit("detect", file, "./tfidf", "bare.parquet")
    print(f"{seconds:7.1f} s  the bare detector on {file}", file=sys.stderr, flush=True)
    return seconds, pl.read_parquet(workspace.folder / "bare.parquet")


def check_shares(workspace: Workspace, bare: pl.DataFrame) -> tuple[str, bool]:
    """Compare the published counts and detected shares with the bare detector's labels."""
    sql = """
    SELECT emotion, texts, detected_share FROM emotion_shares
    WHERE corpus = 'posts' AND attribute IS NULL AND is_current
    """
    rows = workspace.query(sql)
    gap = max((abs(share - bare[emotion].mean()) for emotion, _, share in rows), default=1)
    is_complete = [texts for _, texts, _ in rows] == [len(bare)] * bare.width
    agreement = f"shares of {len(bare):,} texts within {gap:.5f} of the bare detector's"
    return agreement, is_complete and gap <= MAX_DISAGREEMENT


def check_predictions(file: Path, bare: pl.DataFrame) -> tuple[str, bool]:
    """Compare the output of `predict` with the bare detector's labels, row by row."""
    names = pl.col("predicted_labels").str.split("|")
    output = pl.read_parquet(file, columns=["predicted_labels"])
    labels = output.select(names.list.contains(emotion).alias(emotion) for emotion in bare.columns)
    differing = (labels.to_numpy() != bare.to_numpy()).any(axis=1)
    agreement = f"{differing.sum():,} of {len(bare):,} rows differ from the bare detector's"
    return agreement, differing.mean() <= MAX_DISAGREEMENT


def add_labels(
    workspace: Workspace, corpus: str, posts: pl.DataFrame
) -> tuple[float, tuple[str, bool]]:
    """Fill the sheets in the folder sheets/CORPUS, and time adding them all.

    Returns:
        The seconds, and the check of the stored answers against the sheets.
    """
    sheets = (workspace.folder / "sheets" / corpus).glob("*.csv")
    returned = workspace.folder / "returned" / corpus
    returned.mkdir(parents=True)
    answers = pl.concat(fill_sheet(sheet, posts, returned / sheet.name) for sheet in sheets)
    seconds = time_step(workspace, f"add-labels returned/{corpus}/*.csv --corpus {corpus}")
    sql = f"SELECT count(*), sum(present::int) FROM added_labels WHERE corpus = '{corpus}' AND is_decisive"
    cells = answers.select(EMOTIONS).to_numpy()
    is_stored = workspace.query(sql) == [(cells.size, cells.sum())]
    return seconds, (f"all {cells.size:,} answers are stored", is_stored)


def draw(workspace: Workspace, corpus: str, size: int, options: str = "") -> None:
    """Write a sample's sheets into the folder sheets/CORPUS."""
    (workspace.folder / "sheets" / corpus).mkdir(parents=True)
    workspace.run(f"{SAMPLE} {corpus} --size {size} --output sheets/{corpus}/sheet.csv {options}")


def small_corpus(workspace: Workspace, name: str, size: int) -> pl.DataFrame:
    """Ingest some unlabelled posts, and return them with their labels."""
    posts = make_posts(size, "medium")
    posts.drop(EMOTIONS).write_csv(workspace.folder / f"{name}.csv")
    workspace.run(f"ingest {name}.csv --language en")
    return posts


def many_sheets(workspace: Workspace) -> Row:
    """Time adding 60 annotators' sheets against 6. Each has 80 texts of its own and 20 in common."""
    results = []
    for count in (60, 6):
        corpus, size = f"team-{count}", 20 + 80 * count
        posts = small_corpus(workspace, corpus, 6000)
        names = ",".join(f"person{number}" for number in range(count))
        draw(workspace, corpus, size, f"--annotators {names} --overlap {20 / size}")
        results.append(add_labels(workspace, corpus, posts))
    (seconds, check), (base, _) = results
    return time_row("`add-labels`, 60 sheets against 6", seconds, base, 10, check)


def growth(size: int, folder: Path) -> Iterator[Row]:
    """Yield every row. Two workspaces beside the measured one serve as references."""
    step = size // 100
    posts = make_posts(size + 2 * step, "medium")
    unlabelled = posts.drop(EMOTIONS)
    first_file = folder / "posts" / "1.csv"
    first_file.parent.mkdir()
    unlabelled.head(size).write_csv(first_file)
    unlabelled.head(size).write_parquet(folder / "posts.parquet")
    appended, added = unlabelled.slice(size, step), unlabelled.tail(step)
    appended.write_parquet(folder / "appended.parquet")
    print(f"{size:,} texts, {first_file.stat().st_size / 1e6:,.0f} MB", file=sys.stderr)

    with new_workspace(folder, [released_programs(BASELINE) / "affectbench"]) as released:
        released_seconds = time_step(released, INGEST)
        released_texts = checksum(released, "item_id, text")

    with new_workspace(folder) as ours:
        first_ingest = time_step(ours, INGEST)
        yield Row(
            f"The first `ingest`, times as fast as commit {BASELINE} "
            f"({first_ingest:.1f} s against {released_seconds:.1f} s)",
            released_seconds / first_ingest,
            3,
            "the same ids and texts",
            checksum(ours, "item_id, text") == released_texts and released_texts[0] == size,
        )

        bare_seconds, bare = run_bare_detector(ours, "posts.parquet")
        first_measure = time_step(ours, MEASURE)
        work = "The first `measure`, against the bare detector"
        yield time_row(work, first_measure, bare_seconds, 1.2, check_shares(ours, bare))

        seconds = time_step(ours, "predict posts.parquet --detector ./tfidf --output out.parquet")
        work = "`predict`, Parquet to Parquet, against the bare detector"
        check = check_predictions(folder / "out.parquet", bare)
        yield time_row(work, seconds, bare_seconds, 1.15, check)

        before = ours.database_bytes()
        with first_file.open("ab") as file:
            appended.write_csv(file, include_header=False)
        appending_seconds = time_step(ours, INGEST)
        seconds = time_step(ours, MEASURE)
        check = check_shares(ours, bare.vstack(run_bare_detector(ours, "appended.parquet")[1]))
        work = "`measure` after 1% was appended, against the first"
        yield time_row(work, seconds, first_measure, 0.15, check)
        yield disk_row("Disk for 1% more texts, measured", before, ours.database_bytes(), 2, check)

        added.write_csv(first_file.with_stem("2"))
        adding_seconds = time_step(ours, INGEST)

        draw(ours, "posts", LABELS)
        before = ours.database_bytes()
        labelling_seconds, labelling_check = add_labels(ours, "posts", posts)
        total, database = ours.folder_bytes(), ours.database_bytes()
        yield disk_row(f"Disk for {LABELS} labels", before, database, 0.2, labelling_check)
        columns = "position, item_id, text, attributes, duplicate_group, text_group"
        grown = checksum(ours, columns)

    with new_workspace(folder) as other:
        small_posts = small_corpus(other, "small", SMALL_SIZE)
        draw(other, "small", LABELS)
        base, _ = add_labels(other, "small", small_posts)
        work = f"`add-labels`, {LABELS} labels, against a corpus of {SMALL_SIZE:,} texts"
        yield time_row(work, labelling_seconds, base, 2, labelling_check)
        yield many_sheets(other)
        time_step(other, INGEST)
        is_same = checksum(other, columns) == grown and grown[0] == len(posts)

    check = "in the end, the same texts and groups as a fresh ingest", is_same
    work = "`ingest` after 1% was appended to the file, against the first"
    yield time_row(work, appending_seconds, first_ingest, 0.15, check)
    work = "`ingest` after 1% came as a new file, against the first"
    yield time_row(work, adding_seconds, first_ingest, 0.05, check)
    work = (
        "The workspace after these steps, in GB for a million texts "
        f"({total / 1e6:,.0f} MB, of which the database has {database / 1e6:,.0f})"
    )
    yield Row(work, total / 1e3 / size, 1.5, *check, at_most=True)


def main() -> int:
    """Print the table. Return 1 if any row misses its target."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000, help="the number of texts")
    parser.add_argument("--detector", type=Path, help="an export, in place of training `tfidf`")
    arguments = parser.parse_args()
    with scratch_folder() as folder:
        copy_detector(arguments.detector, folder)
        return print_table(growth(arguments.size, folder))


if __name__ == "__main__":
    sys.exit(main())
