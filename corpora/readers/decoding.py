"""Detecting a text file's encoding, and decoding it into lines."""

import codecs
import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import TextIO

from ...core.errors import UserError
from ...core.hashing import digest
from ...core.options import option
from .bookmark import Bookmark, first_appended_byte
from .rows import Source

MAX_LINE_CHARACTERS = 5_000_000
BYTE_ORDER_MARK = "\ufeff"
_SAMPLE_BYTES = 16 * 2**20
_NON_ASCII_BYTES = bytes(range(128, 256))
_MARK_BAD_BYTES = "affectbench-mark"
"""A codec error handler that replaces undecodable bytes with `_BAD_BYTES_MARKER`."""
_BAD_BYTES_MARKER = "\udcff"
codecs.register_error(_MARK_BAD_BYTES, lambda error: (_BAD_BYTES_MARKER, error.end))  # pyright: ignore[reportAttributeAccessIssue]


class TextFile:
    """A source that is decoded in the user's encoding, or else in the detected one.

    Each read starts from the beginning. A decoding error becomes a `UserError` with its line.
    """

    def __init__(self, source: Source) -> None:
        self.source = source
        self.name = source.name
        given_encoding = source.dialect.encoding
        if given_encoding:
            source.encodings[self.name] = given_encoding
        self.encoding = given_encoding or _detect_encoding(source)
        start = self.read(20)
        if start.count("\0") > len(start) / 3:
            raise UserError(f"{self.name} is not text in {self.encoding}. {_encoding_advice()}")
        if start.startswith("```"):
            raise UserError(f"{self.name} starts with a Markdown code fence. Delete both fences.")

    def read(self, characters: int = -1) -> str:
        """Return the first characters, by default all, without a byte order mark."""
        with self._open() as file:
            return file.read(characters).lstrip(BYTE_ORDER_MARK)

    def lines(self, after: Bookmark | None = None) -> Iterator[str]:
        """Yield each line, or each after a bookmark, with its ending and no byte order mark."""
        offset = first_appended_byte(self.source.content.path, after) if after else 0
        with self._open(offset=offset) as file:
            for number, line in enumerate(_bounded_lines(file), 1):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise UserError(
                        f"{self.name}, line {number}: over the limit of {len(line):,} characters."
                    )
                yield line.lstrip(BYTE_ORDER_MARK)

    def numbered_lines(self, after: Bookmark | None = None) -> Iterator[tuple[int, str]]:
        """Yield `lines` with their numbers, for a format in which each line is a row."""
        number = after.last_row if after else 0
        for line in self.lines(after):
            number += 1
            yield number, line
        self.source.end.last_row = number

    def allow_resuming(self, columns: list[str], *layout: object) -> None:
        """Note that a later reading may resume, if it detects the same columns and layout."""
        end = self.source.end
        end.layout = digest([self.encoding, columns, *layout])
        end.encoding = self.encoding
        end.columns = columns
        end.size = self.source.content.path.stat().st_size

    @contextmanager
    def _open(self, errors: str = "strict", offset: int = 0) -> Iterator[TextIO]:
        try:
            with self.source.content.open() as file:
                if offset:
                    file.seek(offset)
                yield io.TextIOWrapper(file, self.encoding, errors, newline="")
        except UnicodeDecodeError:
            raise UserError(self._describe_first_bad_line()) from None
        except (UnicodeError, LookupError) as error:
            raise UserError(
                f"{self.name} cannot be read as {self.encoding}: {error}. {_encoding_advice()}"
            ) from None

    def _describe_first_bad_line(self) -> str:
        """Return the message for a file that does not decode.

        The file is read again, because a `UnicodeDecodeError` gives only an offset in a buffer.
        """
        with self._open(_MARK_BAD_BYTES) as file:
            lines = enumerate(_bounded_lines(file), 1)
            number, line = next((n, line) for n, line in lines if _BAD_BYTES_MARKER in line)
        before, _, after = line.strip().partition(_BAD_BYTES_MARKER)
        excerpt = f"{before[-40:]}?{after[:20]}".replace(_BAD_BYTES_MARKER, "?")
        return (
            f"{self.name} cannot be read as {self.encoding}, from line {number}: {excerpt!r}.\n"
            "Mend that line. If the whole file is in another encoding, name it: "
            f"{option('encoding', 'windows-1252')}."
        )


def _bounded_lines(file: TextIO) -> Iterator[str]:
    """Iterate over lines, cutting any at `MAX_LINE_CHARACTERS` so that memory stays bounded."""
    return iter(partial(file.readline, MAX_LINE_CHARACTERS), "")


def _encoding_advice() -> str:
    example = option("encoding", "mac_roman")
    return f"Save it as UTF-8, or name its encoding, as in {example} or utf-16-le."


def _detect_encoding(source: Source) -> str:
    """Detect the encoding from the start of a file, and record it in `source.encodings`.

    A byte order mark decides first, then UTF-8 if it decodes, then the encoding in which the file
    was last read, and then Windows-1252.
    """
    from bs4 import UnicodeDammit

    with source.content.open() as file:
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:
        sample = sample.rstrip(_NON_ASCII_BYTES)  # It must not end inside a character.
    detection = UnicodeDammit(sample, user_encodings=["utf-8", "Windows-1252"])
    from_mark = detection.detector.sniffed_encoding
    previous = source.encodings.get(source.name)
    encoding = from_mark or detection.original_encoding
    if previous and not from_mark and encoding != "utf-8":
        encoding = previous  # One stray byte must not change how every text of the file decodes.
    elif not encoding or not encoding.startswith(("utf-", "windows-1252")):
        raise UserError(
            f"{source.name} is not text in UTF-8, UTF-16 or Windows-1252. {_encoding_advice()}"
        )
    if from_mark or sample.isascii():
        source.encodings.pop(source.name, None)
    else:
        source.encodings[source.name] = encoding
    if encoding != "utf-8":
        title = encoding.upper().replace("WINDOWS", "Windows")
        source.notices.append(f"read as {title}. If accents look wrong, pass {option('encoding')}")
    return encoding
