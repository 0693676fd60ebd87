"""Finding in its log why a server that we started has failed."""

import re

_PREFIX = re.compile(r"^(\([\w =]+\) ?)?((ERROR|CRITICAL) [\d-]+ [\d:]+ \[[^\]]*\] ?)?")
_EXCEPTION = re.compile(r"\b\w*(?:Error|Exception): .+")
_ERROR = re.compile(r"\berror(?: \w+){0,3}: .+|.*\bdied unexpectedly.*")
_STARTED = re.compile(r"Application startup complete|server is listening")
_MAX_CHARACTERS = 600


def root_cause(output: str, has_started: bool = False) -> str:
    """Return the first error, since the last ones only say that a process died.

    Args:
        output: The log.
        has_started: Whether the server got as far as serving. Errors before that were harmless.
    """
    if has_started:
        output = _STARTED.split(output)[-1]
    lines = _serious_lines(output)
    # vLLM also logs errors about optional parts, and goes on. Those have no traceback.
    start = next((index for index, line in enumerate(lines) if "Traceback (most" in line), 0)
    for index, line in enumerate(lines[start:], start):
        match = _EXCEPTION.search(line) or _ERROR.search(line)
        if not match:
            continue
        cause = match[0]
        # pydantic's error only counts its faults, and names them on the next line.
        if "validation error" in cause and index + 1 < len(lines):
            cause += f" {lines[index + 1]}"
        return cause[:_MAX_CHARACTERS]
    if has_started:
        return "its log names no error, so it may have been killed for lack of memory."
    return lines[-1][:_MAX_CHARACTERS] if lines else "it wrote nothing"


def _serious_lines(output: str) -> list[str]:
    """Return a log's lines without their prefixes, leaving out warnings and lower levels."""
    stripped = [
        _PREFIX.sub("", line).strip()
        for line in output.splitlines()
        if not re.search(r"\b(WARNING|INFO|DEBUG)\b", line)
    ]
    return [line for line in stripped if line]
