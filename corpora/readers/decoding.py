"""From a text file's bytes to its lines."""

from collections.abc import Iterator
from pathlib import Path

from charset_normalizer import from_bytes

from ...core.errors import UserError

MAX_LINE_CHARACTERS = 5_000_000
_SAMPLE_BYTES = 16 * 2**20
_NOT_ASCII = bytes(range(128, 256))
# More candidates would make the library mistake short Windows-1252 files for something else.
_ENCODINGS = ["utf_8", "utf_16", "utf_32", "utf_16_le", "utf_16_be", "cp1252"]
_MEND = "Save it as UTF-8, or name its encoding, as in --encoding mac_roman."


def encoding_of(path: Path) -> str:
    with path.open("rb") as file:
        sample = file.read(_SAMPLE_BYTES)
    if len(sample) == _SAMPLE_BYTES:
        sample = sample.rstrip(_NOT_ASCII)  # Must not end inside a character.
    if not (
        match := from_bytes(sample, cp_isolation=_ENCODINGS, preemptive_behaviour=False).best()
    ):
        raise UserError(f"{path} is not text in UTF-8, UTF-16 or Windows-1252. {_MEND}")
    return match.encoding


def lines(path: Path, encoding: str) -> Iterator[str]:
    """Lines with their ends, without a byte order mark."""
    try:
        with path.open(encoding=encoding, newline="") as file:
            for number, line in enumerate(iter(lambda: file.readline(MAX_LINE_CHARACTERS), ""), 1):
                if len(line) == MAX_LINE_CHARACTERS:
                    raise UserError(
                        f"{path}, line {number}: over the limit of {len(line):,} characters."
                    )
                yield line.lstrip("\ufeff")
    except (UnicodeError, LookupError) as error:
        raise UserError(f"{path} cannot be read as {encoding}: {error}. {_MEND}") from None
