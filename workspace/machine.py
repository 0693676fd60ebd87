"""What this machine has."""

import gc
import os
import platform
import re
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path


@cache
def gpus() -> list[str]:
    """The NVIDIA cards that this process may use. Asking torch would cost seconds."""
    if not shutil.which("nvidia-smi") or os.environ.get("CUDA_VISIBLE_DEVICES") in ("", "-1"):
        return []
    listing = ["nvidia-smi", "--query-gpu=name,memory.total", "--format=csv,noheader"]
    result = subprocess.run(listing, capture_output=True, text=True)
    cards = [] if result.returncode else result.stdout.strip().splitlines()
    if not (visible := os.environ.get("CUDA_VISIBLE_DEVICES")):
        return cards
    names = [name.strip() for name in visible.split(",")]
    if all(name.isdigit() for name in names):
        return [cards[int(name)] for name in names if int(name) < len(cards)]
    return cards[: len(names)]  # Named by their UUIDs.


@cache
def _x86_flags() -> frozenset[str]:
    """Empty on another kind of processor, and on a system that does not say."""
    with suppress(OSError):
        found = re.search(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
        return frozenset(found[1].split() if found else ())
    return frozenset()


def cpu_has_bfloat16() -> bool:
    return "avx512_bf16" in _x86_flags()


def cpu_lacks_int8() -> bool:
    return bool(_x86_flags()) and not _x86_flags() & {"avx_vnni", "avx512_vnni"}


def is_apple_silicon() -> bool:
    return (platform.system(), platform.machine()) == ("Darwin", "arm64")


def card_bytes() -> list[int]:
    """Empty if a card does not say, as those that share the machine's memory do not."""
    sizes = [re.search(r"(\d+) MiB$", card) for card in gpus()]
    return [int(size[1]) * 2**20 for size in sizes if size] if all(sizes) else []


def disk_use(folder: Path) -> dict[str, int]:
    """The bytes in each of its folders, the largest first."""
    sizes = Counter[str]()
    for top, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):  # A server may have removed it meanwhile.
                sizes[Path(top, name).relative_to(folder).parts[0]] += (
                    Path(top, name).lstat().st_size
                )
    return dict(sizes.most_common())


def free_gpu_memory() -> None:
    """Dropped models have cycles, and torch keeps for itself what they free."""
    if not (torch := sys.modules.get("torch")):
        return
    if torch.cuda.is_initialized():
        gc.collect()
        torch.cuda.empty_cache()
    elif torch.backends.mps.is_available():
        gc.collect()
        torch.mps.empty_cache()
