"""Copying the user's files into the store."""

import shutil
from functools import partial
from pathlib import Path

from ..annotation.queries import draws
from ..core.errors import UserError
from ..core.hashing import file_digest
from ..runs import outputs
from ..workspace import files, store
from ..workspace.progress import log


def upload(path: Path, replace: bool) -> str:
    """Copy a file or a folder into the store, and return its reference there.

    Args:
        path: The file or the folder, which keeps its name.
        replace: Whether it may replace anything of that name. Otherwise a file replaces only an
            unchanged earlier upload or an unfilled sheet, and a folder replaces nothing.
    """
    return _upload_folder(path.resolve(), replace) if path.is_dir() else _upload_file(path, replace)


def _upload_folder(folder: Path, replace: bool) -> str:
    if folder.name in store.names_in("files") and not replace:
        raise UserError(
            f"The store already has '{folder.name}'. Rename your folder, or pass --replace."
        )
    for path in folder.rglob("*"):
        if path.is_file():
            store.put(path, f"files/{path.relative_to(folder.parent).as_posix()}")
    return files.SCHEME + folder.name


def _upload_file(path: Path, replace: bool) -> str:
    reference = files.SCHEME + path.name
    store.check_file_name(f"files/{path.name}")
    stored_digest, stored_kind = outputs.digest_and_kind(reference)
    if stored_digest == file_digest(path):
        return reference
    if stored_digest and not replace and stored_kind not in ("upload", "sheet"):
        raise UserError(
            f"The store has another {path.name}, which may be the only copy of someone's labels.\n"
            "Rename your file, or pass --replace."
        )
    # A filled sheet that takes its blank's place is not recorded, so no later upload replaces it.
    is_filled_sheet = stored_digest and stored_kind != "upload" and reference in draws.sheet_paths()
    kind = None if is_filled_sheet else "upload"
    outputs.overwrite(reference, kind, partial(shutil.copyfile, path))
    if stored_digest:
        log.warning("It took the place of the earlier %s.", path.name)
    return reference
