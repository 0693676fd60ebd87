"""Deleting a corpus, some texts or a detector, from everywhere that we can reach."""

import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from ..benchmarking.recomputation import catch_up
from ..core.wording import format_list
from ..db.connection import transaction
from ..detection.resolution import VECTORS, model_folder
from ..runs import prefect_records
from ..runs.queries.runs import without_runs
from ..workspace import store
from ..workspace.progress import log
from ..workspace.settings import Settings
from . import run_records
from .files import FilePlan, locations_in_store, plan_files
from .queries import removing
from .queries.erasing import erase
from .queries.inventory import Inventory, inventory, recorded_runs
from .queries.marking import Marked, mark
from .request import DeletionRequest, Remains

_SCRATCH_FOLDERS = ("incoming", "fetched", "scratch")
_LOGS = ("logs/*.log", "workers/*.log", "prefect/*.log", "postgres/*.log")


@dataclass(frozen=True)
class Listing:
    goes: list[str]
    stays: list[str]


def delete(
    request: DeletionRequest, confirm: Callable[[Listing], None], whole_files: bool = False
) -> None:
    """Deletes after `confirm`, which raises to call it off.

    The user's files are edited first. Then the rows go at once, with a note of the rest, which the
    next deletion finishes if this one is killed. `whole_files` lets a file go that cannot be edited.
    """
    with without_runs():
        if request in _finish_all():
            return
        with (
            transaction() as connection,
            TemporaryDirectory(dir=Settings().folder("scratch")) as scratch,
        ):
            marked = mark(connection, request)
            found = inventory(marked)
            plan = plan_files(marked, found, whole_files, Path(scratch))
            run_ids, prefect_run_ids = _runs_to_forget(marked, found)
            remains = Remains(models=tuple(found.models), runs=tuple(prefect_run_ids))
            confirm(Listing(_what_goes(found, remains, plan), _what_stays(found, plan)))
            plan.apply()
            removing.remove(marked, remains, list(run_ids))
        _finish_all()


def _runs_to_forget(marked: Marked, found: Inventory) -> tuple[set[str], set[str]]:
    """Those in the warehouse's records, and those in Prefect's."""
    if marked.request.kind == "detector":
        return set(), set()
    names = {row.corpus for row in found.corpora if marked.request.kind == "corpus"}
    ours, prefects = (
        run_records.runs_quoting(records, marked.quotes, names, found.own_files)
        | records.keys() & found.run_ids
        for records in (recorded_runs(marked), prefect_records.recorded_runs())
    )
    return ours, prefects


def _what_goes(found: Inventory, remains: Remains, plan: FilePlan) -> list[str]:
    lines = [
        ("The corpus" if row.whole else "These texts and their copies in")
        + f" {row.corpus} ({_counted(row.versions, 'versions')})"
        for row in found.corpora
    ]
    lines += [f"Id {row.item_id}: {_shown(row.text)}" for row in found.examples]
    counts = found.counts | {"runs in Prefect's records": len(remains.runs)}
    lines += filter(None, [", ".join(_counted(n, name) for name, n in counts.items() if n)])
    by_corpus: dict[str, list[str]] = {}
    for row in found.results:
        by_corpus.setdefault(row.corpus, []).append(row.detector)
    lines += [
        f"The results on {corpus} of {format_list(names, 30)}"
        for corpus, names in by_corpus.items()
    ]
    lines += [
        f"{_counted(change.removed_rows, 'rows')} of {change.location}"
        if change.edited
        else f"The file {change.location}"
        for change in plan.changes
    ]
    return [
        *lines,
        "The unchanged reports and frames in the workspace and the store, and the log files",
    ]


def _shown(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 80 else f"{line[:77]}..."


def _counted(count: int, plural: str) -> str:
    return f"{count:,} {plural if count != 1 else re.sub(r's(?= in|$)', '', plural, count=1)}"


def _what_stays(found: Inventory, plan: FilePlan) -> list[str]:
    settings = Settings()
    lines = [
        f"{_counted(row.texts, 'texts')} that {row.corpus} also holds" for row in found.holders
    ]
    lines += [
        f"Other rows that quote them, in {corpus}, with the ids {format_list(ids, 30)}"
        for corpus, ids in found.quoting.items()
    ]
    lines += [
        f"Another text that had the id {row.item_id}, which a second run removes: {_shown(row.text)}"
        for row in found.namesakes
    ]
    lines += [f"{name}, which {why}" for name, why in sorted(plan.kept.items())]
    outside = [
        path for path in found.own_files if not locations_in_store([path]) and "://" not in path
    ]
    lines += [f"The file that it was read from: {path}" for path in outside]
    lines.append(
        "Old backups, exported detectors, files outside the workspace, your own tables, "
        "and what an LLM's server was sent"
    )
    if settings.database_url:
        lines.append(
            "The write-ahead log, statistics, replicas and backups of your Postgres server"
        )
    if settings.prefect_url or settings.store:
        lines.append("Other machines' workspaces, and old versions of files that the store keeps")
    return lines


def _finish_all() -> list[DeletionRequest]:
    """Every step can be repeated."""
    waiting = removing.unfinished()
    for deletion_id, request, remains in waiting:
        log.info("Finishing `%s`: files, records and free space", request)
        catch_up()
        _remove_files(request, remains)
        erase()
        prefect_records.forget_runs(list(remains.runs))
        for path in (path for pattern in _LOGS for path in Settings().home.glob(pattern)):
            os.truncate(path, 0)
        removing.mark_finished(deletion_id)
    return [request for _, request, _ in waiting]


def _remove_files(request: DeletionRequest, remains: Remains) -> None:
    folders = [
        *map(model_folder, remains.models),
        *(Settings().home / name for name in _SCRATCH_FOLDERS),
    ]
    if request.kind != "detector":
        folders.append(Settings().home / VECTORS)
    for folder in folders:
        if folder.exists():
            shutil.rmtree(folder)
    for name in (
        "labelling",
        *(f"files/{name}" for name in remains.files),
        *(f"models/{identity}" for identity in remains.models),
    ):
        store.remove(name)
