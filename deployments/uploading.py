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
    """Copies a file or a folder, and returns its reference in the store."""
    if not path.is_dir():
        return _upload_file(path, replace)
    folder = path.resolve()
    if folder.name in store.names_in("files") and not replace:
        raise UserError(
            f"The store already has '{folder.name}'. Rename your folder, or pass --replace."
        )
    for each in filter(Path.is_file, folder.rglob("*")):
        store.put(each, f"files/{each.relative_to(folder.parent).as_posix()}")
    return files.SCHEME + folder.name


def _upload_file(path: Path, replace: bool) -> str:
    reference = files.SCHEME + path.name
    store.check_file_name(f"files/{path.name}")
    there, kind = outputs.digest_and_kind(reference)
    if there == file_digest(path):
        return reference
    if there and not replace and kind not in ("upload", "sheet"):
        raise UserError(
            f"The store has another {path.name}, which may be the only copy of someone's labels.\n"
            "Rename your file, or pass --replace."
        )
    # A filled sheet that takes its blank's place is not recorded, so no later upload replaces it.
    is_filled_sheet = there and kind != "upload" and reference in draws.sheet_paths()
    outputs.overwrite(
        reference, None if is_filled_sheet else "upload", partial(shutil.copyfile, path)
    )
    if there:
        log.warning("It took the place of the earlier %s.", path.name)
    return reference
