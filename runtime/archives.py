"""Unpacking tar files. Debian 12's Python has no extraction filters."""

import shutil
from pathlib import Path, PurePosixPath
from tarfile import TarFile

from ..core.errors import UserError


def unpack(archive: TarFile, folder: Path) -> None:
    """Takes plain files only, and none that would land outside the folder."""
    folder.mkdir(parents=True, exist_ok=True)
    for member in archive:
        name = PurePosixPath(member.name)
        if name.is_absolute() or ".." in name.parts or not (member.isfile() or member.isdir()):
            raise UserError(f"{archive.name} holds '{member.name}', which is no file of ours.")
        (folder / (name if member.isdir() else name.parent)).mkdir(parents=True, exist_ok=True)
        if content := archive.extractfile(member):
            with (folder / name).open("wb") as file:
                shutil.copyfileobj(content, file)
