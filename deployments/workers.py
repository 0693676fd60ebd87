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


def run_worker(pool: str, limit: int) -> None:
    """Take runs from a pool, up to `limit` at a time, until this process is stopped."""
    from prefect.workers.process import ProcessWorker

    # Ctrl-C and `down` reach the runs too, which stop where a later run can resume.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=_keep_prefect_current, daemon=True).start()
    name = f"{socket.gethostname()} {pool} {uuid4().hex[:6]}"
    worker = ProcessWorker(pool, name=name, limit=limit, create_pool_if_not_found=False)
    asyncio.run(worker.start())


def worker_environment(pool: str, visible_gpus: str | None) -> dict[str, str]:
    """Return the variables for a worker and its runs. `visible_gpus` is a list such as "0,1"."""
    environment = {
        "AFFECTBENCH_POOL": pool,
        "PREFECT_WORKER_QUERY_SECONDS": "2",
        "PREFECT_WORKER_PREFETCH_SECONDS": "0",
        "PREFECT_WORKER_HEARTBEAT_SECONDS": "10",
    }
    if visible_gpus is not None:
        environment["CUDA_VISIBLE_DEVICES"] = visible_gpus
    return environment


def _keep_prefect_current() -> None:
    """Keep marking killed runs as crashed, and offering the stored corpora in the forms."""
    from ..corpora.queries.versions import stored_names
    from ..runs.recovery import recover_dead_runs
    from .registration import refresh_forms

    offered = None
    while True:
        try:
            recover_dead_runs()
            corpora = stored_names()
            if corpora != offered:
                refresh_forms()
                offered = corpora
        except Exception as error:  # A server may be restarting.
            log.warning("Could not update Prefect's records: %s", first_line(error))
        time.sleep(_RECOVERY_SECONDS)


def _gpu_groups(group_size: int) -> list[str]:
    """Divide this process's GPUs into groups, each written as a value of `CUDA_VISIBLE_DEVICES`."""
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    devices = [str(index) for index in range(len(gpus()))]
    if visible and devices:
        devices = visible.split(",")
    starts = range(0, len(devices), group_size)
    return [",".join(devices[start : start + group_size]) for start in starts]


class LocalWorkers:
    """The workspace's background workers: one for the CPU, and one for each group of GPUs."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.folder = settings.home / "workers"

    def daemons(self) -> list[Daemon]:
        """List the workers that were started and not stopped, including any that have crashed."""
        return [Daemon(self.folder, path.stem) for path in sorted(self.folder.glob("*.pid"))]

    def start(self, gpus_per_worker: int = 1) -> None:
        """Start the workers that are not running."""
        self.settings.folder("workers")
        gpu_groups = _gpu_groups(gpus_per_worker)
        with self.settings.lock("workers"):
            self._start_one("cpu", "cpu", {})
            for index, devices in enumerate(gpu_groups):
                self._start_one(f"gpu-{index}", "gpu", {"CUDA_VISIBLE_DEVICES": devices})

    def _start_one(self, name: str, pool: str, extra_environment: dict[str, str]) -> None:
        daemon = Daemon(self.folder, name)
        if not daemon.process():
            command = [sys.executable, "-m", "affectbench.cli", "worker", "--pool", pool]
            daemon.start(command, os.environ | extra_environment)

    def check_running(self) -> None:
        """Raise `UserError` if any worker has died."""
        for daemon in self.daemons():
            if not daemon.process():
                raise UserError(f"The {daemon.name} worker did not start. See {daemon.log}.")

    def stop(self) -> bool:
        """Stop every worker, and return whether any was running."""
        were_running = [daemon.stop() for daemon in self.daemons()]
        return any(were_running)
