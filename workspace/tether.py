"""Runs a command until its own input closes, which also happens when its parent is killed.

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
    child = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL, start_new_session=True)

    def end(*_: object) -> None:
        with suppress(ProcessLookupError):
            os.killpg(child.pid, signal.SIGTERM)
        killer = threading.Timer(_SECONDS_TO_END, child.kill)
        killer.daemon = True
        killer.start()

    signal.signal(signal.SIGTERM, end)
    threading.Thread(target=lambda: end(os.read(0, 1)), daemon=True).start()
    status = child.wait()
    with suppress(ProcessLookupError):
        os.killpg(child.pid, signal.SIGKILL)  # Its helpers would keep the GPU.
    return status


if __name__ == "__main__":
    sys.exit(main())
