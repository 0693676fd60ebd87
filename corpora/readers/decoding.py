"""From a text file's bytes to its lines."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TextIO

from ...core.errors import UserError
from .rows import Source

MAX_LINE_CHARACTERS = 5_000_000
_SAMPLE_BYTES = 16 * 2**20
_NOT_ASCII = bytes(range(128, 256))
_MEND = "Save it as UTF-8, or name its encoding, as in --encoding mac_roman or utf-16-le."
_MARKING, _BAD_BYTES = "affectbench-mark", "\udcff"
codecs.register_error(_MARKING, lambda error: (_BAD_BYTES, error.end))  # pyright: ignore[reportAttributeAccessIssue]


class TextFile:
    def __init__(self, source: Source) -> None:
        self.source, self.name = source, source.name
        if named := source.dialect.encoding:
            source.encodings[self.name] = named
        self.encoding = named or _encoding_of(source)
        start = self.read(20)
        if start.count("\0") > len(start) / 3:
            raise UserError(f"{self.name} is not text in {self.encoding}. {_MEND}")
        if start.startswith("```"):
            raise UserError(f"{self.name} starts with a Markdown code fence. Delete both fences.")

    @contextmanager
    def _opened(self, errors: str = "strict") -> Iterator[TextIO]:
        try:
            with self.source.content.open() as file:
                yield io.TextIOWrapper(file, self.encoding, errors, newline="")
        except UnicodeDecodeError:
            raise UserError(self._first_bad_line()) from None
        except (UnicodeError, LookupError) as error:
            raise UserError(
                f"{self.name} cannot be read as {self.encoding}: {error}. {_MEND}"
            ) from None

    def _first_bad_line(self) -> str:
        """The message for a file that does not decode. The error itself only counts within a buffer."""
        with self._opened(_MARKING) as file:
            lines = enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1)
            number, line = next((n, line) for n, line in lines if _BAD_BYTES in line)
        before, _, after = line.strip().partition(_BAD_BYTES)
        shown = f"{before[-40:]}?{after[:20]}".replace(_BAD_BYTES, "?")
        return (
            f"{self.name} cannot be read as {self.encoding}, from line {number}: {shown!r}.\n"
            "Mend that line. If the whole file is in another encoding, name it: --encoding windows-1252."
        )

    def read(self, characters: int = -1) -> str:
        with self._opened() as file:
            return file.read(characters).lstrip("\ufeff")

    def lines(self) -> Iterator[str]:
        """Lines with their ends, without a byte order mark."""
        with self._opened() as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE_CHARACTERS), ""), 1):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise UserError(
                        f"{self.name}, line {number}: over the limit of {len(line):,} characters."
                    )
                yield line.lstrip("\ufeff")


def _encoding_of(source: Source) -> str:
    """The marked encoding, else UTF-8 if it decodes, else the file's last one or Windows-1252."""
    from bs4 import UnicodeDammit

    with source.content.open() as file:
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:
        sample = sample.rstrip(_NOT_ASCII)  # Must not end inside a character.
    found = UnicodeDammit(sample, user_encodings=["utf-8", "Windows-1252"])
    marked, last = found.detector.sniffed_encoding, source.encodings.get(source.name)
    encoding = marked or found.original_encoding
    if last and not marked and encoding != "utf-8":
        encoding = last  # One stray byte must not give every text of the file another reading.
    elif not encoding or not encoding.startswith(("utf-", "windows-1252")):
        raise UserError(f"{source.name} is not text in UTF-8, UTF-16 or Windows-1252. {_MEND}")
    if marked or sample.isascii():
        source.encodings.pop(source.name, None)
    else:
        source.encodings[source.name] = encoding
    if encoding != "utf-8":
        shown = encoding.upper().replace("WINDOWS", "Windows")
        source.notices.append(f"read as {shown}. If accents look wrong, pass --encoding")
    return encoding
