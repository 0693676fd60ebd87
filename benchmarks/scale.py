"""`make scale`: 100,000 and then 1,000,000 distinct texts, from a file to the leaderboard."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import psycopg

from harness import comment_pairs, timed

SIZES = (100_000, 1_000_000)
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


def main() -> None:
    sizes, totals = [int(size) for size in sys.argv[1:]] or SIZES, []
    for name in ("AFFECTBENCH_DATABASE_URL", "AFFECTBENCH_PREFECT_URL"):
        os.environ.pop(name, None)
    for size in sizes:
        with tempfile.TemporaryDirectory(prefix="affectbench-") as home:
            os.environ["AFFECTBENCH_HOME"], file = home, Path(home, "texts.csv")
            comment_pairs(size).write_csv(file)
            try:
                measured("ingest", "demo")  # Starts the servers.
                ingest = measured("ingest", file, "--language", "en")
                benchmark = measured("benchmark", "texts", "--detector", "lexicon")
                totals.append(ingest[0] + benchmark[0])
                print(
                    "{:,} texts: ingest {:.0f} s, {:.2f} GB; benchmark {:.0f} s, {:.2f} GB".format(
                        size, *ingest, *benchmark
                    ),
                    flush=True,
                )
                if size == sizes[-1]:
                    print(
                        f"{size / sizes[0]:g} times the texts took {totals[-1] / totals[0]:.1f} times as long",
                        flush=True,
                    )
                    many_detectors(Path(home))
            finally:
                subprocess.run([*COMMAND, "down"], capture_output=True)


if __name__ == "__main__":
    main()
