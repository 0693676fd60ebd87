"""A script that runs a command until its own stdin closes, as it does when its parent is killed.

Usage: python tether.py COMMAND...
"""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress

_SECONDS_TO_END = 20


def main() -> int:
    """Run the command in its own process group, and return its exit status."""
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, start_new_session=True)

    def end(*_: object) -> None:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGTERM)
        killer = threading.Timer(_SECONDS_TO_END, child.kill)
        killer.daemon = True
        killer.start()

    def end_when_stdin_closes() -> None:
        os.read(0, 1)
        end()

    signal.signal(signal.SIGTERM, end)
    threading.Thread(target=end_when_stdin_closes, daemon=True).start()
    status = child.wait()
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)  # Its own children would keep holding the GPU.
    return status


if __name__ == "__main__":
    sys.exit(main())
