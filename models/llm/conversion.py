"""The cache of models that have been converted for another runtime."""

from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from filelock import FileLock

from ...workspace.progress import log
from ...workspace.settings import cache_folder
from ..hub import Pretrained


def convert_once(
    spec: Pretrained, runtime: str, suffix: str, write: Callable[[Path], None]
) -> Path:
    """Return the model's cached file or folder for a runtime. On first use, `write` makes it."""
    target = cache_folder() / runtime / f"{spec.fingerprint()}-{suffix}"
    target.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(f"{target}.lock"):
        if not target.exists():
            log.info("Converting %s to %s", spec.model, runtime)
            with TemporaryDirectory(dir=target.parent) as scratch:
                draft = Path(scratch, target.name)
                write(draft)
                draft.replace(target)
    return target
