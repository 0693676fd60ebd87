"""`make bench ARGS=benchmark_growth`: the time of `benchmark` on three times as many texts."""

import argparse
import sys
from pathlib import Path

import numpy as np
from growth import time_row, time_step
from scratch import new_workspace, scratch_folder

from harness import comment_pairs, print_table


def time_benchmark(size: int, folder: Path) -> tuple[float, bool]:
    """Return the seconds of `benchmark` in a new workspace, and whether a baseline's score is right."""
    texts = comment_pairs(size)
    texts.write_csv(folder / "texts.csv")
    shares = texts.drop("text").to_numpy().mean(axis=0)
    expected = np.mean(2 * shares / (1 + shares))  # The macro-F1 of predicting every emotion.
    with new_workspace(folder) as workspace:
        time_step(workspace, "ingest texts.csv --language en")
        seconds = time_step(workspace, "benchmark texts --detector lexicon")
        sql = "SELECT detector, n, macro_f1 FROM leaderboard WHERE corpus = 'texts'"
        scores = {detector: (n, macro_f1) for detector, n, macro_f1 in workspace.query(sql)}
    is_right = abs(scores["always-present"][1] - expected) < 1e-5
    return seconds, is_right and scores["lexicon"][0] == size


def main() -> int:
    """Print the row. Return 1 if it misses its target."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000, help="the smaller number of texts")
    size = parser.parse_args().size
    with scratch_folder() as folder:
        base, is_small_right = time_benchmark(size, folder)
        seconds, is_large_right = time_benchmark(3 * size, folder)
    work = f"`benchmark`, {3 * size:,} texts against {size:,}"
    agreement = "every text is scored, and `always-present` has the macro-F1 that the labels imply"
    check = agreement, is_small_right and is_large_right
    return print_table([time_row(work, seconds, base, 3.2, check)])


if __name__ == "__main__":
    sys.exit(main())
