"""Python's collector would spend a tenth of a short command on what its imports have made."""

import gc

_WHILE_IMPORTING = 2_000_000
_WHILE_WORKING = 50_000  # Python's own threshold has bulk reads set off many useless collections.


def collect_rarely() -> None:
    gc.set_threshold(_WHILE_WORKING)


def put_off_collecting() -> None:
    gc.set_threshold(_WHILE_IMPORTING)


def resume_collecting() -> None:
    """If it was put off. What has been imported by now is never looked at."""
    if gc.get_threshold()[0] == _WHILE_IMPORTING:
        gc.freeze()
        collect_rarely()
