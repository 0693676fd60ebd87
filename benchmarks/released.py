"""An earlier release as a peer, built from git's history."""

import subprocess
import tarfile
from functools import cache
from pathlib import Path

from affectbench.workspace.settings import Settings
from affectbench.workspace.store import unpack
from helpers import REPOSITORY, installed_apart

RELEASE = "d8dee3c"


@cache
def released_programs(commit: str = RELEASE) -> Path:
    """Install a release, and return the folder with its `python` and its `affectbench`."""
    folder = Settings().folder(f"released-{commit}")
    archive = ["git", "archive", "--output", folder / "source.tar", commit]
    subprocess.run(archive, cwd=REPOSITORY, check=True)
    with tarfile.open(folder / "source.tar") as source:
        unpack(source, folder / "source")
    return installed_apart(folder / "source", folder / "environment")
