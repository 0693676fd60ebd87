"""Tuning Python's garbage collector.

At its default threshold, it spends a tenth of a short command on the objects that imports create,
and bulk reads trigger many collections that free nothing.
"""

import gc

_THRESHOLD_WHILE_IMPORTING = 2_000_000
_THRESHOLD_WHILE_WORKING = 50_000


def collect_rarely() -> None:
    """Set the threshold for ordinary work, which is well above Python's default."""
    gc.set_threshold(_THRESHOLD_WHILE_WORKING)


def suspend_collection() -> None:
    """Practically suspend collection until `resume_collection` is called, to speed up imports."""
    gc.set_threshold(_THRESHOLD_WHILE_IMPORTING)


def resume_collection() -> None:
    """Undo `suspend_collection`, and exempt the objects that exist now from all later collections."""
    if gc.get_threshold()[0] == _THRESHOLD_WHILE_IMPORTING:
        gc.freeze()
        collect_rarely()
