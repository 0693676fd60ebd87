"""`make scale`: how the peak memory of each command grows from a million texts to three million."""

import argparse
import os
import subprocess
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from datetime import date
from multiprocessing import get_context
from pathlib import Path

import polars as pl
import psycopg

from harness import comment_pairs, timed

SIZES = (1_000_000, 3_000_000)
MAX_GROWTH = 1.5
"""The bound on the ratio of a command's peak memory at the two sizes."""
COMMAND = [sys.executable, "-m", "affectbench.cli"]


def measured(*arguments: str | Path) -> tuple[float, float]:
    """Run a command, and return its seconds and its peak resident memory in GB."""
    child = subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL)
    (_, status, usage), seconds = timed(lambda: os.wait4(child.pid, 0))
    assert status == 0, arguments
    return seconds, usage.ru_maxrss / 2**20


def write_texts(size: int, file: Path) -> None:
    """Write a CSV file of distinct labelled texts, with dates that cycle through one year."""
    day = pl.lit(date(2024, 1, 1)) + pl.duration(days=pl.int_range(pl.len()) % 364)
    comment_pairs(size).with_columns(date=day).write_csv(file)


def measure_peaks(size: int, ten_detectors: bool) -> dict[str, float]:
    """Run each command on this many texts in a new workspace, and return its peak memory in GB."""
    peaks = {}
    with tempfile.TemporaryDirectory(prefix="affectbench-") as home:
        os.environ["AFFECTBENCH_HOME"] = home
        file = Path(home, "texts.csv")
        # Linux counts this process's peak towards that of each command that it starts.
        with ProcessPoolExecutor(1, get_context("spawn")) as other_process:
            other_process.submit(write_texts, size, file).result()
        commands = {
            "ingest": (file, "--language=en"),
            "benchmark": ("texts", "--detector=lexicon"),
            "measure": ("texts", "--detector=lexicon", "--by=date:month"),
        }
        try:
            measured("ingest", "demo")  # Starts the servers.
            for name, arguments in commands.items():
                seconds, peaks[name] = measured(name, *arguments)
                print(f"{size:,} texts, {name}: {seconds:.0f} s, {peaks[name]:.3f} GB", flush=True)
            if ten_detectors:
                measure_ten_detectors(Path(home))
        finally:
            subprocess.run([*COMMAND, "down"], capture_output=True)
    return peaks


def measure_ten_detectors(folder: Path) -> None:
    """Add six thresholds of the lexicon to the four detectors, and time queries and the report."""
    detectors = [f"--detector=lexicon,threshold=0.{digit}" for digit in range(3, 9)]
    seconds, peak = measured("benchmark", "texts", *detectors)
    print(f"Six more detectors: {seconds:.0f} s, {peak:.2f} GB")

    url = subprocess.check_output([*COMMAND, "db", "url", "--owner"], text=True).strip()
    with psycopg.connect(url, options="-c jit=off") as connection:
        print_query_times(connection)
        print_row_sizes(connection)

    seconds, _ = measured("report", "--output", folder)
    megabytes = (folder / "report.html").stat().st_size / 2**20
    print(f"Report: {megabytes:.1f} MB in {seconds:.0f} s")


def print_query_times(connection: psycopg.Connection) -> None:
    """Print how long it takes to read the leaderboard, and the predictions for one text."""
    rows, seconds = timed(lambda: connection.execute("SELECT * FROM leaderboard").fetchall())
    print(f"SELECT * FROM leaderboard: {len(rows)} rows in {seconds:.3f} s")

    one_text = "SELECT * FROM predictions WHERE corpus = 'texts' AND item_id = '4242'"
    rows, seconds = timed(lambda: connection.execute(one_text).fetchall())
    plan = "\n".join(line for (line,) in connection.execute(f"EXPLAIN {one_text}"))
    is_scanned = any(f"Seq Scan on {table}" in plan for table in ("predictions", "item_rows"))
    access = "by a scan" if is_scanned else "by index"
    print(f"One text's predictions: {len(rows)} rows in {seconds:.3f} s, {access}")


def print_row_sizes(connection: psycopg.Connection) -> None:
    """Print the disk space that one prediction takes, and one text with its labels."""
    parts = ("item_rows", "item_labels", "block_layouts", "block_folds", "signatures")
    for tables in (["predictions"], ["texts", *parts]):
        total = " + ".join(f"pg_total_relation_size('store.{table}')" for table in tables)
        sql = f"SELECT ({total}) / count(*) FROM store.{tables[0]}"
        (size,) = connection.execute(sql).fetchone()
        print(f"Bytes for each of the {tables[0]}, with indexes: {size}")


def main() -> None:
    """Measure at both sizes, and print each command's growth against the bound."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs=2, type=int, default=SIZES)
    parser.add_argument("--ten-detectors", action="store_true", help="also, at the smaller size")
    arguments = parser.parse_args()
    for name in ("AFFECTBENCH_DATABASE_URL", "AFFECTBENCH_PREFECT_URL"):
        os.environ.pop(name, None)

    small, large = arguments.sizes
    small_peaks = measure_peaks(small, arguments.ten_detectors)
    large_peaks = measure_peaks(large, ten_detectors=False)
    for name in small_peaks:
        ratio = large_peaks[name] / small_peaks[name]
        added_bytes = (large_peaks[name] - small_peaks[name]) * 2**30
        print(
            f"{name}: {ratio:.2f} times the memory, against at most {MAX_GROWTH}: "
            f"{'met' if ratio <= MAX_GROWTH else 'MISSED'}. "
            f"{added_bytes / (large - small):.0f} bytes for each further text"
        )


if __name__ == "__main__":
    main()
