"""Deleting a corpus, some texts or a detector, from everywhere that we can reach."""

import os
import re
import shutil
from collections.abc import Callable
from dataclasses import dataclass

from ..core.deletion import DeletionRequest, Remains
from ..core.wording import listed
from ..db.connection import transaction
from ..db.deletion import removing
from ..db.deletion.erasing import erase
from ..db.deletion.inventory import Inventory, inventory, recorded_runs
from ..db.deletion.marking import Marked, mark
from ..db.runs import without_runs
from ..publishing.upgrade import catch_up
from ..runtime import prefect_records, store
from ..runtime.progress import log
from ..runtime.settings import Settings
from . import traces
from .detectors import VECTORS, model_folder

_REMADE_FOLDERS = ("incoming", "reports", "frames", "fetched", "scratch")
_LOGS = ("logs/*.log", "workers/*.log", "prefect/*.log", "postgres/*.log")


@dataclass(frozen=True)
class Listing:
    goes: list[str]
    stays: list[str]


def delete(request: DeletionRequest, confirm: Callable[[Listing], None]) -> None:
    """`confirm` raises to call it off. The rows go at once, with a note of the rest, which the next
    deletion finishes if this one is killed."""
    with without_runs():
        if request in _finish_all():
            return
        with transaction() as connection:
            marked = mark(connection, request)
            found = inventory(marked)
            remains, run_ids, kept_files = _traces(marked, found)
            confirm(Listing(_what_goes(found, remains), _what_stays(found, kept_files)))
            removing.remove(marked, remains, run_ids)
        _finish_all()


def _traces(marked: Marked, found: Inventory) -> tuple[Remains, list[str], dict[str, str]]:
    """Also the warehouse's runs to blank, and the files that stay, with the reason."""
    reports = traces.reports_in_store()
    if marked.request.kind == "detector":
        return Remains(models=tuple(found.models), files=tuple(sorted(reports))), [], {}
    quoting = traces.files_quoting(marked.quotes, besides=reports)
    holding = {name for name, holds in quoting.items() if holds} | traces.stored_files(
        found.own_files
    )
    needed = holding & traces.stored_files(found.others_files)
    kept = {
        name: "could not be searched"
        for name, holds in quoting.items()
        if holds is None and name not in holding
    }
    kept |= dict.fromkeys(needed, "holds some of the texts, and another corpus is read from it")

    names = {row.corpus for row in found.corpora if marked.request.kind == "corpus"}
    ours, prefects = (
        traces.runs_quoting(records, marked.quotes, names, found.own_files)
        | records.keys() & found.run_ids
        for records in (recorded_runs(marked), prefect_records.recorded_runs())
    )
    files = tuple(sorted(reports | holding - needed))
    return Remains(models=tuple(found.models), files=files, runs=tuple(prefects)), list(ours), kept


def _what_goes(found: Inventory, remains: Remains) -> list[str]:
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
        f"The results on {corpus} of {listed(names, 30)}" for corpus, names in by_corpus.items()
    ]
    lines += [f"The file store://{name}" for name in remains.files]
    return [*lines, "The workspace's reports, exported frames and log files"]


def _shown(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= 80 else f"{line[:77]}..."


def _counted(count: int, plural: str) -> str:
    return f"{count:,} {plural if count != 1 else re.sub(r's(?= in|$)', '', plural, count=1)}"


def _what_stays(found: Inventory, kept_files: dict[str, str]) -> list[str]:
    settings = Settings()
    lines = [
        f"{_counted(row.texts, 'texts')} that {row.corpus} also holds" for row in found.holders
    ]
    lines += [
        f"Other rows that quote them, in {corpus}, with the ids {listed(ids, 30)}"
        for corpus, ids in found.quoting.items()
    ]
    lines += [
        f"Another text that had the id {row.item_id}, which a second run removes: {_shown(row.text)}"
        for row in found.namesakes
    ]
    lines += [f"store://{name}, which {why}" for name, why in sorted(kept_files.items())]
    outside = [
        path for path in found.own_files if not traces.stored_files([path]) and "://" not in path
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
        *(Settings().home / name for name in _REMADE_FOLDERS),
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
