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

SIZES, MOST_GROWTH = (1_000_000, 3_000_000), 1.5
COMMAND = [sys.executable, "-m", "affectbench.cli"]


def measured(*arguments: str | Path) -> tuple[float, float]:
    """A command's seconds, and its peak memory in GB."""
    child = subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.DEVNULL)
    (_, status, usage), seconds = timed(lambda: os.wait4(child.pid, 0))
    assert status == 0, arguments
    return seconds, usage.ru_maxrss / 2**20


def many_detectors(folder: Path) -> None:
    """Six more thresholds of the lexicon make ten detectors with the baselines."""
    more = [f"--detector=lexicon,threshold=0.{n}" for n in range(3, 9)]
    print("Six more detectors: {:.0f} s, {:.2f} GB".format(*measured("benchmark", "texts", *more)))
    url = subprocess.check_output([*COMMAND, "db", "url", "--owner"], text=True).strip()
    with psycopg.connect(url, options="-c jit=off") as connection:
        board, seconds = timed(lambda: connection.execute("SELECT * FROM leaderboard").fetchall())
        print(f"SELECT * FROM leaderboard: {len(board)} rows in {seconds:.3f} s")
        one = "SELECT * FROM predictions WHERE corpus = 'texts' AND item_id = '4242'"
        found, seconds = timed(lambda: connection.execute(one).fetchall())
        plan = "\n".join(line for (line,) in connection.execute(f"EXPLAIN {one}"))
        scans = any(f"Seq Scan on {table}" in plan for table in ("predictions", "items"))
        print(
            f"One text's predictions: {len(found)} rows in {seconds:.3f} s, {'by a scan' if scans else 'by index'}"
        )
        for table in ("predictions", "items", "texts"):
            size = f"SELECT pg_total_relation_size('store.{table}') / count(*) FROM store.{table}"
            print(
                f"Bytes for a row of {table}, with indexes: {connection.execute(size).fetchone()[0]}"
            )
    seconds, _ = measured("report", "--output", folder)
    print(f"Report: {(folder / 'report.html').stat().st_size / 2**20:.1f} MB in {seconds:.0f} s")


def write_texts(size: int, file: Path) -> None:
    day = pl.lit(date(2024, 1, 1)) + pl.duration(days=pl.int_range(pl.len()) % 364)
    comment_pairs(size).with_columns(date=day).write_csv(file)


def peaks(size: int, more_detectors: bool) -> dict[str, float]:
    """Of each command, in a new workspace."""
    with tempfile.TemporaryDirectory(prefix="affectbench-") as home:
        os.environ["AFFECTBENCH_HOME"], file, found = home, Path(home, "texts.csv"), {}
        # Linux counts this process's peak towards that of each command that it starts.
        with ProcessPoolExecutor(1, get_context("spawn")) as apart:
            apart.submit(write_texts, size, file).result()
        commands = {
            "ingest": (file, "--language=en"),
            "benchmark": ("texts", "--detector=lexicon"),
            "measure": ("texts", "--detector=lexicon", "--by=date:month"),
        }
        try:
            measured("ingest", "demo")  # Starts the servers.
            for name, arguments in commands.items():
                seconds, found[name] = measured(name, *arguments)
                print(f"{size:,} texts, {name}: {seconds:.0f} s, {found[name]:.3f} GB", flush=True)
            if more_detectors:
                many_detectors(Path(home))
        finally:
            subprocess.run([*COMMAND, "down"], capture_output=True)
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", nargs=2, type=int, default=SIZES)
    parser.add_argument("--ten-detectors", action="store_true", help="also, on the fewer texts")
    given = parser.parse_args()
    for name in ("AFFECTBENCH_DATABASE_URL", "AFFECTBENCH_PREFECT_URL"):
        os.environ.pop(name, None)
    few, many = given.sizes
    before, after = peaks(few, given.ten_detectors), peaks(many, False)
    for name in before:
        ratio, added = after[name] / before[name], (after[name] - before[name]) * 2**30
        print(
            f"{name}: {ratio:.2f} times the memory, against at most {MOST_GROWTH}: "
            f"{'met' if ratio <= MOST_GROWTH else 'MISSED'}. "
            f"{added / (many - few):.0f} bytes for each further text"
        )


if __name__ == "__main__":
    main()
