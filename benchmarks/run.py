"""`make bench`: each row runs ours and its peer on the same texts. Names choose a subset."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

GROUPS = {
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


def medians(one_round: Callable[[], Iterable[Any]]) -> Iterator[Any]:
    """Each row's middle round of three. Its outputs have to agree in all."""
    for rounds in zip(*(list(one_round()) for _ in range(3)), strict=True):
        middle = sorted(rounds, key=lambda row: row.ratio)[1]
        yield next((row for row in rounds if not row.agrees), middle)


def main() -> int:
    if sys.argv[1:] == ["gpu"]:
        return subprocess.run([sys.executable, Path(__file__).with_name("gpu.py")]).returncode
    chosen, missed = set(sys.argv[1:]), 0
    with tempfile.TemporaryDirectory(prefix="affectbench-") as home:
        os.environ["AFFECTBENCH_HOME"] = home
        for name in ("AFFECTBENCH_DATABASE_URL", "AFFECTBENCH_PREFECT_URL"):
            os.environ.pop(name, None)
        print("| Work | Ratio | Target | | Check |\n|---|--:|---|---|---|")
        try:
            for module, names in GROUPS.items():
                for name in (name for name in names if not chosen or name in chosen):
                    for row in medians(getattr(import_module(module), name)):
                        print(row, flush=True)
                        missed += not row.met
        finally:
            subprocess.run([sys.executable, "-m", "affectbench.cli", "down"], capture_output=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
