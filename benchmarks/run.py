"""`make bench`: each row runs ours and its peer on the same texts. Names choose a subset."""

import os
import subprocess
import sys
import tempfile
from importlib import import_module

GROUPS = {
    "lexicons": ["lexicons", "networks"],
    "encoders": ["inference", "fine_tuning"],
    "ngrams": ["tfidf_inference"],
    "llms": ["label_scoring", "requests_in_flight"],
    "scores": ["statistics", "grouping"],
    "warehouse": ["storing"],
    "commands": ["whole_commands", "first_prediction"],
}


def main() -> int:
    chosen, missed = set(sys.argv[1:]), 0
    with tempfile.TemporaryDirectory(prefix="affectbench-") as home:
        os.environ["AFFECTBENCH_HOME"] = home
        for name in ("AFFECTBENCH_DATABASE_URL", "AFFECTBENCH_PREFECT_URL"):
            os.environ.pop(name, None)
        print("| Work | Ratio | Target | | Check |\n|---|--:|---|---|---|")
        try:
            for module, names in GROUPS.items():
                for name in (name for name in names if not chosen or name in chosen):
                    for row in getattr(import_module(module), name)():
                        print(row, flush=True)
                        missed += not row.met
        finally:
            subprocess.run([sys.executable, "-m", "affectbench.cli", "down"], capture_output=True)
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
