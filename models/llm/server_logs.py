"""Why a server that we started has failed, by its log."""

import re

_PREFIX = re.compile(r"^(\([\w =]+\) ?)?((ERROR|CRITICAL) [\d-]+ [\d:]+ \[[^\]]*\] ?)?")
_EXCEPTION = re.compile(r"\b\w*(?:Error|Exception): .+")
_ERROR = re.compile(r"\berror(?: \w+){0,3}: .+|.*\bdied unexpectedly.*")
_STARTED = re.compile(r"Application startup complete|server is listening")


def root_cause(output: str, has_started: bool = False) -> str:
    """Returns the first error, since the last ones only say that a process died.

    Args:
        output: The log.
        has_started: Whether the server got as far as serving. Errors before that were harmless.
    """
    output = _STARTED.split(output)[-1] if has_started else output
    serious = [
        bare
        for line in output.splitlines()
        if not re.search(r"\b(WARNING|INFO|DEBUG)\b", line)
        if (bare := _PREFIX.sub("", line).strip())
    ]
    # vLLM also logs errors about optional parts, and goes on. Those have no traceback.
    start = next((at for at, line in enumerate(serious) if "Traceback (most" in line), 0)
    for at, line in enumerate(serious[start:], start):
        if found := _EXCEPTION.search(line) or _ERROR.search(line):
            # pydantic's error only counts its faults, and names them on the next line.
            is_a_count = "validation error" in found[0]
            return " ".join([found[0], *serious[at + 1 : at + 1 + is_a_count]])[:600]
    if has_started:
        return "its log names no error, so it may have been killed for lack of memory."
    return serious[-1][:600] if serious else "it wrote nothing"
