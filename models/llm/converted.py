"""Models that are converted for another runtime, once, into the cache."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from ...workspace.progress import log
from ...workspace.settings import cache_folder
from ..hub import Pretrained


def converted(spec: Pretrained, runtime: str, ending: str, write: Callable[[Path], None]) -> Path:
    """Returns the model's file or folder for a runtime. On first use, `write` makes it."""
    target = cache_folder() / runtime / f"{spec.fingerprint()}-{ending}"
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if not target.exists():
            log.info("Converting %s to %s", spec.model, runtime)
            with TemporaryDirectory(dir=target.parent) as scratch:
                write(draft := Path(scratch, target.name))
                draft.replace(target)
    return target
