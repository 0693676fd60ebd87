"""This machine's hardware: its GPUs, its processor and its disk usage."""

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
    """List the NVIDIA GPUs that this process may use, each as "NAME, MEMORY MiB".

    It asks `nvidia-smi`, because importing torch would take seconds.
    """
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if not shutil.which("nvidia-smi") or visible in ("", "-1"):
        return []
    command = ["nvidia-smi", "--query-gpu=name,memory.total", "--format=csv,noheader"]
    result = subprocess.run(command, capture_output=True, text=True)
    installed = [] if result.returncode else result.stdout.strip().splitlines()
    if visible is None:
        return installed
    devices = [device.strip() for device in visible.split(",")]
    if all(device.isdigit() for device in devices):
        return [installed[int(device)] for device in devices if int(device) < len(installed)]
    return installed[: len(devices)]  # The variable holds UUIDs, which the listing lacks.


@cache
def _x86_flags() -> frozenset[str]:
    """Return the processor's feature flags, or none if it is not x86 or the system is not Linux."""
    with suppress(OSError):
        match = re.search(r"^flags\s*:(.*)", Path("/proc/cpuinfo").read_text(), re.MULTILINE)
        return frozenset(match[1].split() if match else ())
    return frozenset()


def cpu_has_bfloat16() -> bool:
    """Return whether the processor has AVX-512 instructions for bfloat16."""
    return "avx512_bf16" in _x86_flags()


def cpu_lacks_int8() -> bool:
    """Return whether the processor is known to be an x86 without VNNI, the instructions for int8."""
    return bool(_x86_flags()) and not _x86_flags() & {"avx_vnni", "avx512_vnni"}


def limit_thread_spinning() -> None:
    """Make OpenMP's idle threads sleep soon, unless the user has chosen how they wait.

    By default, one spins for milliseconds after each of torch's operations. When another process
    shares the cores, it thereby keeps the very thread that it waits for from running, and an encoder
    becomes dozens of times slower. OpenMP reads the setting once, when torch is imported.
    """
    if "OMP_WAIT_POLICY" not in os.environ:
        os.environ.setdefault("GOMP_SPINCOUNT", "1000")


def is_apple_silicon() -> bool:
    """Return whether this is macOS on an ARM processor."""
    return (platform.system(), platform.machine()) == ("Darwin", "arm64")


def gpu_memory_bytes() -> list[int]:
    """Return each GPU's memory in bytes.

    The list is empty if any GPU reports no size, as those that share the system's memory do.
    """
    sizes = []
    for gpu in gpus():
        mebibytes = re.search(r"(\d+) MiB$", gpu)
        if not mebibytes:
            return []
        sizes.append(int(mebibytes[1]) * 2**20)
    return sizes


def disk_usage(folder: Path) -> dict[str, int]:
    """Return the size in bytes of each entry of a folder, by name and largest first."""
    sizes = Counter[str]()
    for directory, _, names in os.walk(folder):
        for name in names:
            path = Path(directory, name)
            entry = path.relative_to(folder).parts[0]
            with suppress(OSError):  # A server may have removed the file meanwhile.
                sizes[entry] += path.lstat().st_size
    return dict(sizes.most_common())


def free_gpu_memory() -> None:
    """Release the GPU memory of models that are no longer referenced.

    It takes a garbage collection, because models have reference cycles, and then emptying torch's cache.
    """
    torch = sys.modules.get("torch")
    if not torch:
        return
    if torch.cuda.is_initialized():
        gc.collect()
        torch.cuda.empty_cache()
    elif torch.backends.mps.is_available():
        gc.collect()
        torch.mps.empty_cache()
