"""From a text file's bytes to its lines."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TextIO

from ...core.errors import UserError
from .rows import Source

MAX_LINE_CHARACTERS = 5_000_000
_SAMPLE_BYTES = 16 * 2**20
_NOT_ASCII = bytes(range(128, 256))
_UNMARKED = ["utf-8", "Windows-1252"]
_MEND = "Save it as UTF-8, or name its encoding, as in --encoding mac_roman or utf-16-le."


class TextFile:
    def __init__(self, source: Source) -> None:
        self.source, self.name = source, source.name
        self.encoding = source.dialect.encoding or _encoding_of(source)
        start = self.read(20)
        if start.count("\0") > len(start) / 3:
            raise UserError(f"{self.name} is not text in {self.encoding}. {_MEND}")
        if start.startswith("```"):
            raise UserError(f"{self.name} starts with a Markdown code fence. Delete both fences.")

    @contextmanager
    def _opened(self) -> Iterator[TextIO]:
        try:
            with self.source.path.open(encoding=self.encoding, newline="") as file:
                yield file
        except (UnicodeError, LookupError) as error:
            raise UserError(
                f"{self.name} cannot be read as {self.encoding}: {error}. {_MEND}"
            ) from None

    def read(self, characters: int = -1) -> str:
        with self._opened() as file:
            return file.read(characters).lstrip("\ufeff")

    def lines(self) -> Iterator[str]:
        """Lines with their ends, without a byte order mark."""
        with self._opened() as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise UserError(
                        f"{self.name}, line {number}: over the limit of {len(line):,} characters."
                    )
                yield line.lstrip("\ufeff")


def _encoding_of(source: Source) -> str:
    from bs4 import UnicodeDammit

    with source.path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:
        sample = sample.rstrip(_NOT_ASCII)  # Must not end inside a character.
    found = UnicodeDammit(sample, user_encodings=_UNMARKED)
    encoding = found.detector.sniffed_encoding or found.original_encoding
    if not encoding or not encoding.startswith(("utf-", "windows-1252")):
        raise UserError(f"{source.name} is not text in UTF-8, UTF-16 or Windows-1252. {_MEND}")
    if encoding != "utf-8":
        shown = encoding.upper().replace("WINDOWS", "Windows")
        source.notices.append(f"read as {shown}. If accents look wrong, pass --encoding")
    return encoding
