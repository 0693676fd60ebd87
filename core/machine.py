"""What this machine has."""

import os
import shutil
import subprocess
from contextvars import ContextVar
from functools import cache

gpu_pool_in_use = ContextVar("gpu_pool_in_use", default=False)
"""Whether this run hands its GPU work to the gpu pool."""


@cache
def gpus() -> list[str]:
    """The NVIDIA cards that this process may use. Asking torch would cost seconds."""
    if not shutil.which("nvidia-smi") or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return []
    listing = ["nvidia-smi", "--query-gpu=name,memory.total", "--format=csv,noheader"]
    result = subprocess.run(listing, capture_output=True, text=True)
    return [] if result.returncode else result.stdout.strip().splitlines()


def gpu_within_reach() -> bool:
    return bool(gpus()) or gpu_pool_in_use.get()
