"""Writes a report. It replaces only what an earlier one wrote, and nobody has changed since."""

import hashlib
import re
import tempfile
from base64 import b64encode
from pathlib import Path

from ..core.errors import UserError
from ..core.reports import CHECKSUMS, EXPORT_NAME, EXPORTS, PAGE, PAGE_SUFFIXES, is_our_page
from .page import Report

_SEAL = re.compile(rb'<meta name="sha256" content="(\w+)">')


def page_at(output: Path) -> Path:
    """A name that ends in .html is the page alone. Any other is a folder, which gets the exports too."""
    is_page = output.suffix.lower() in PAGE_SUFFIXES and not output.is_dir()
    page = output if is_page else output / PAGE
    if not is_page and output.is_file():
        raise UserError(f"{output} is a file. Give a folder, or a name that ends in .html.")
    if page.exists() and not (page.is_file() and is_our_page(page.read_bytes())):
        raise UserError(f"{page} exists and is not a report of ours. Choose another name.")
    if (
        page.exists()
        and (seal := _SEAL.search(content := page.read_bytes()))
        and seal[1].decode() != _digest(_SEAL.sub(b"", content))
    ):
        raise UserError(
            f"{page} was changed after it was written. Choose another name, or remove it."
        )
    return page


def save(report: Report, output: Path) -> tuple[list[Path], list[Path]]:
    """Returns the files that it wrote, the page first, and the others that it found among the exports."""
    page, folder = page_at(output), output / EXPORTS
    files, others = {page: _sealed(report.html.encode())}, []
    if page != output:
        if folder.exists() and not folder.is_dir():
            raise UserError(
                f"{folder} is a file, and the exports need that name. Choose another folder."
            )
        ours = _ours(folder, page)
        others = sorted({*folder.glob("*")} - {*ours})
        exports = {
            _free(folder / name, others): text.encode() for name, text in report.exports.items()
        }
        listed = "".join(f"{_digest(content)}  {path.name}\n" for path, content in exports.items())
        files |= {_free(folder / CHECKSUMS, others): listed.encode()} | exports
        folder.mkdir(parents=True, exist_ok=True)
        for path in ours:
            path.unlink()
    page.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=page.parent, prefix=".affectbench-") as scratch:
        for path, content in files.items():
            (draft := Path(scratch, "draft")).write_bytes(content)
            draft.replace(path)
    return list(files), others


def _sealed(page: bytes) -> bytes:
    return page.replace(
        b"<title>", b'<meta name="sha256" content="%s"><title>' % _digest(page).encode(), 1
    )


def _digest(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()


def _ours(folder: Path, page: Path) -> list[Path]:
    """Those that the checksums list, or that the page itself holds."""
    lists = {}
    for path in folder.glob(f"{Path(CHECKSUMS).stem}*.sha256"):
        lines = path.read_text("utf-8", "replace").splitlines()
        if all(EXPORT_NAME.fullmatch(line.partition("  ")[2]) for line in lines):
            lists[path] = lines
    listed, held = (
        {line for lines in lists.values() for line in lines},
        page.read_bytes() if page.exists() else b"",
    )

    def is_ours(path: Path) -> bool:
        content = path.read_bytes()
        return (
            f"{_digest(content)}  {path.name}" in listed
            or b'base64,%s"' % b64encode(content) in held
        )

    named = (
        path for path in folder.glob("*") if path.is_file() and EXPORT_NAME.fullmatch(path.name)
    )
    return [*filter(is_ours, named), *lists]


def _free(path: Path, taken: list[Path]) -> Path:
    while path in taken:
        path = path.with_stem(f"{path.stem}-new")
    return path
