"""What this machine has."""

import os
import shutil
import subprocess
from functools import cache


@cache
def gpus() -> list[str]:
    """The NVIDIA cards that this process may use. Asking torch would cost seconds."""
    if not shutil.which("nvidia-smi") or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return []
    listing = ["nvidia-smi", "--query-gpu=name,memory.total", "--format=csv,noheader"]
    result = subprocess.run(listing, capture_output=True, text=True)
    return [] if result.returncode else result.stdout.strip().splitlines()


def gpu_within_reach() -> bool:
    return bool(gpus())
