"""`make bench`: time affectbench against a peer on the same texts, and print a Markdown table.

Arguments name the benchmarks to run. Without any, all of `BENCHMARKS` run. Each of `SCRIPTS`
runs alone, and takes options of its own: see `ARGS="growth --help"`.
"""

import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

SCRIPTS = ("gpu", "interfaces", "growth", "benchmark_growth", "annotating")
# For each module in this folder, its functions that yield rows.
BENCHMARKS = {
    "lexicons": ["lexicons", "networks"],
    "encoders": ["inference", "int8", "fine_tuning"],
    "blends": ["blend_inference", "blend_beside_another_run", "blend_training"],
    "ngrams": ["tfidf_inference"],
    "llms": ["label_scoring", "requests_in_flight"],
    "translators": ["translating"],
    "reading": ["reading_csv"],
    "databases": ["ingesting_a_table"],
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
    if len(sys.argv) > 1 and sys.argv[1] in SCRIPTS:
        script = Path(__file__).with_name(f"{sys.argv[1]}.py")
        return subprocess.run([sys.executable, script, *sys.argv[2:]]).returncode
    chosen = set(sys.argv[1:])
    from scratch import COMMAND, scratch_folder

    from harness import print_table  # Late, since `gpu` runs without polars.

    with scratch_folder():
        try:
            return print_table(
                row
                for module, names in BENCHMARKS.items()
                for name in names
                if not chosen or name in chosen
                for row in medians(getattr(import_module(module), name))
            )
        finally:
            subprocess.run([*COMMAND, "down"], capture_output=True)


if __name__ == "__main__":
    sys.exit(main())
