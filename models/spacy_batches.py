"""Running a spaCy pipeline's work on batches of texts, on several cores when there are many."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ..workspace.side_processes import SideProcesses, Work, max_side_processes

if TYPE_CHECKING:
    from spacy.language import Language

BATCH_SIZE = 64
"""It is the same in every process, since another size could round differently."""
_MIN_TEXTS_FOR_MORE_CORES = 2000
"""Fewer would be done long before another process has loaded."""
_PROCESS_OVERHEAD_BYTES = 600 * 2**20


class ParallelBatches:
    """Shares batches of texts with side processes, once enough texts have come to repay them.

    Args:
        nlp: The pipeline that this process has loaded. The side processes load the same one.
        arguments: The name of the module that a side process runs, and that module's arguments.
    """

    def __init__(self, nlp: "Language", arguments: Sequence[str]) -> None:
        from threadpoolctl import ThreadpoolController

        assert nlp.path
        self._folder = Path(nlp.path).resolve()
        self._setting = f"AFFECTBENCH_SPACY_{str(nlp.lang).upper()}"
        self._arguments = arguments
        self._thread_pools = ThreadpoolController()
        self._texts_seen = 0
        self._side_processes: SideProcesses | None = None

    def use_more_cores(self) -> SideProcesses:
        """Return the side processes, starting as many as fit in memory the first time."""
        if not self._side_processes:
            pipeline_bytes = sum(path.stat().st_size for path in self._folder.rglob("*"))
            self._side_processes = SideProcesses(
                self._arguments,
                {self._setting: str(self._folder)},
                max_side_processes(_PROCESS_OVERHEAD_BYTES + pipeline_bytes),
            )
        return self._side_processes

    def map(self, work: Work, texts: Sequence[str]) -> list[Any]:
        """Return a result for each text. `work` takes a list of texts, as it does in a side process."""
        # The other cores are for processes.
        with self._thread_pools.limit(limits=1, user_api="blas"):
            if len(texts) <= BATCH_SIZE:
                return work(texts)
            self._texts_seen += len(texts)
            if not self._side_processes and self._texts_seen < _MIN_TEXTS_FOR_MORE_CORES:
                return work(texts)
            return self._map_in_parallel(work, texts)

    def _map_in_parallel(self, work: Work, texts: Sequence[str]) -> list[Any]:
        starts = range(0, len(texts), BATCH_SIZE)
        batches = [list(texts[start : start + BATCH_SIZE]) for start in starts]
        processes = self.use_more_cores()
        try:
            return [result for batch in processes.map(work, batches) for result in batch]
        except BaseException:
            processes.end()  # A notebook keeps the traceback, and with it this object.
            self._side_processes = None
            raise
