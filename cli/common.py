"""Asking for confirmation and connecting to Prefect, which several commands do."""

import sys

from ..core.wording import printable


def is_confirmed(question: str) -> bool:
    """Ask a yes-or-no question on stderr, and read the answer from stdin."""
    print(f"{printable(question)} [y/N] ", end="", file=sys.stderr, flush=True)
    return sys.stdin.readline().strip().lower() in ("y", "yes")


def connect_prefect() -> None:
    """Start or find the workspace's Prefect server. Call it before using a flow."""
    from ..deployments.server import connect_quietly

    connect_quietly()
