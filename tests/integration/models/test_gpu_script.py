"""The GPU path's own checks, with tiny shapes on the CPU."""

import os
import subprocess
import sys

from helpers import REPOSITORY

BARE = """
import runpy, sys
sys.modules.update(dict.fromkeys(["polars", "prefect", "psycopg", "sqlalchemy"]))
runpy.run_path(sys.argv[1], run_name="__main__")
"""


def test_it_passes_without_services_or_downloads():
    bare = os.environ | {"HF_HUB_OFFLINE": "1", "CUDA_VISIBLE_DEVICES": ""}
    command = [sys.executable, "-c", BARE, REPOSITORY / "benchmarks/gpu.py"]
    done = subprocess.run(command, env=bare, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    assert (done.stdout.count("| met |"), done.stdout.count("| ran |")) == (12, 7)
