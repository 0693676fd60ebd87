"""`make bench`: time affectbench against a peer on the same texts, and print a Markdown table.

Arguments name the benchmarks to run. Without any, all of `BENCHMARKS` run.
"""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

# For each module in this folder, its functions that yield rows.
BENCHMARKS = {
    "lexicons": ["lexicons", "networks"],
    "encoders": ["inference", "int8", "fine_tuning"],
    "blends": ["blend_inference", "blend_training"],
    "ngrams": ["tfidf_inference"],
    "llms": ["label_scoring", "requests_in_flight"],
    "translators": ["translating"],
    "reading": ["reading_csv"],
    "scores": ["statistics", "grouping"],
    "warehouse": ["storing"],
    "commands": ["short_commands", "whole_commands", "first_prediction"],
}


def medians(benchmark: Callable[[], Iterable[Any]]) -> Iterator[Any]:
    """Run a benchmark three times, and yield each row's median, or a run whose check failed."""
    runs = [list(benchmark()) for _ in range(3)]
    for repeats in zip(*runs, strict=True):
        failed = [row for row in repeats if not row.agrees]
        yield failed[0] if failed else sorted(repeats, key=lambda row: row.ratio)[1]


def main() -> int:
    """Run the chosen benchmarks in a temporary workspace. Return 1 if any misses its target."""
    if sys.argv[1:] == ["gpu"]:
        return subprocess.run([sys.executable, Path(__file__).with_name("gpu.py")]).returncode
    chosen = set(sys.argv[1:])
    missed = 0
    with tempfile.TemporaryDirectory(prefix="affectbench-") as home:
        os.environ["AFFECTBENCH_HOME"] = home
        for name in ("AFFECTBENCH_DATABASE_URL", "AFFECTBENCH_PREFECT_URL"):
            os.environ.pop(name, None)
        print("| Work | Ratio | Target | | Check |\n|---|--:|---|---|---|")
        try:
            for module, names in BENCHMARKS.items():
                for name in names:
                    if chosen and name not in chosen:
                        continue
                    for row in medians(getattr(import_module(module), name)):
                        print(row, flush=True)
                        missed += not row.met
        finally:
            subprocess.run([sys.executable, "-m", "affectbench.cli", "down"], capture_output=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
