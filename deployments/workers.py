"""Workers: in the foreground on any machine, or in the background for `affectbench up`."""

import asyncio
import os
import signal
import socket
import sys
import threading
import time
from uuid import uuid4

from ..core.errors import UserError, first_line
from ..workspace.machine import gpus
from ..workspace.processes import Daemon
from ..workspace.progress import log
from ..workspace.settings import Settings

_RECOVERY_SECONDS = 5


def work(pool: str, limit: int) -> None:
    """Takes runs from a pool until it is stopped."""
    from prefect.workers.process import ProcessWorker

    # Ctrl-C and `down` reach the runs too, which stop where a later run can resume.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_recover_forever, daemon=True).start()
    name = f"{socket.gethostname()} {pool} {uuid4().hex[:6]}"
    worker = ProcessWorker(pool, name=name, limit=limit, create_pool_if_not_found=False)
    asyncio.run(worker.start())


def worker_environment(pool: str, card: str | None) -> dict[str, str]:
    return {
        "AFFECTBENCH_POOL": pool,
        "PREFECT_WORKER_QUERY_SECONDS": "2",
        "PREFECT_WORKER_PREFETCH_SECONDS": "0",
        "PREFECT_WORKER_HEARTBEAT_SECONDS": "10",
    } | ({} if card is None else {"CUDA_VISIBLE_DEVICES": card})


def _recover_forever() -> None:
    from ..runs.run import recover_dead_runs

    while True:
        try:
            recover_dead_runs()
        except Exception as error:  # A server may be restarting.
            log.warning("Could not look for killed runs: %s", first_line(error))
        time.sleep(_RECOVERY_SECONDS)


class LocalWorkers:
    """One for the CPU, and one for each card or set of cards."""

    def __init__(self, settings: Settings) -> None:
        self.settings, self.folder = settings, settings.home / "workers"

    def daemons(self) -> list[Daemon]:
        return [Daemon(self.folder, path.stem) for path in sorted(self.folder.glob("*.pid"))]

    def start(self, cards_each: int = 1) -> None:
        self.settings.folder("workers")
        visible = os.environ.get("CUDA_VISIBLE_DEVICES")
        cards = visible.split(",") if visible and gpus() else list(map(str, range(len(gpus()))))
        wanted = {"cpu": {}} | {
            f"gpu-{n}": {"CUDA_VISIBLE_DEVICES": ",".join(cards[at : at + cards_each])}
            for n, at in enumerate(range(0, len(cards), cards_each))
        }
        with self.settings.lock("workers"):
            for name, card in wanted.items():
                if not (daemon := Daemon(self.folder, name)).process():
                    command = [
                        sys.executable,
                        "-m",
                        "affectbench.cli",
                        "worker",
                        "--pool",
                        name[:3],
                    ]
                    daemon.start(command, os.environ | card)

    def check(self) -> None:
        for daemon in self.daemons():
            if not daemon.process():
                raise UserError(f"The {daemon.name} worker did not start. See {daemon.log}.")

    def stop(self) -> bool:
        return any([daemon.stop() for daemon in self.daemons()])
