"""Deleting a corpus, some texts or a detector, from everywhere that we can reach."""

import os
import shutil
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from ..benchmarking.recomputation import recompute_outdated
from ..core.wording import count_of, format_list
from ..corpora.databases.mirror import MIRRORS_FOLDER
from ..db.connection import transaction
from ..detection.folders import VECTORS_FOLDER, model_folder
from ..runs import prefect_records
from ..runs.queries.runs import without_runs
from ..workspace import store
from ..workspace.addresses import COPIES_FOLDER, is_address
from ..workspace.files import DATA_DOCS_FOLDER
from ..workspace.progress import log
from ..workspace.settings import Settings
from .files import FilePlan, locations_in_store, plan_files
from .queries.cascade import delete_rows, mark_finished, unfinished_deletions
from .queries.inventory import Inventory, recorded_runs, take_inventory
from .queries.selection import Selection, select_rows
from .queries.vacuum import erase
from .request import DeletionRequest, PendingCleanup
from .run_records import runs_with_texts

_SCRATCH_FOLDERS = ("incoming", "fetched", "scratch", COPIES_FOLDER, MIRRORS_FOLDER)
_LOG_PATTERNS = (
    "logs/*.log",
    "workers/*.log",
    "annotation/*.log",
    "prefect/*.log",
    "postgres/*.log",
)
_MAX_EXCERPT_CHARACTERS = 80


@dataclass(frozen=True)
class Listing:
    """What the user is shown before confirming a deletion."""

    deleted: list[str]
    """A line for each thing that is deleted."""
    remaining: list[str]
    """A line for each place where the texts may remain."""


def delete(
    request: DeletionRequest, confirm: Callable[[Listing], None], whole_files: bool = False
) -> None:
    """Delete a corpus, some of its texts, or a detector.

    The user's files are edited first. Then one transaction deletes the rows and records the pending
    clean-up, which the next deletion finishes if this one is killed.

    Args:
        request: What to delete.
        confirm: Called before this deletion changes anything. It raises to cancel.
        whole_files: Delete a whole file if the texts cannot be taken out of it, rather than refuse.
    """
    with without_runs():
        resumed_requests = _finish_deletions()
        if request in resumed_requests:
            return
        with (
            transaction() as connection,
            TemporaryDirectory(dir=Settings().folder("scratch")) as scratch,
        ):
            selection = select_rows(connection, request)
            inventory = take_inventory(selection)
            plan = plan_files(selection, inventory, whole_files, Path(scratch))
            run_ids, prefect_run_ids = _runs_to_forget(selection, inventory)
            cleanup = PendingCleanup(models=tuple(inventory.models), runs=tuple(prefect_run_ids))
            listing = Listing(
                deleted=_describe_deleted(inventory, cleanup, plan),
                remaining=_describe_remaining(inventory, plan),
            )
            confirm(listing)
            plan.apply()
            delete_rows(selection, cleanup, list(run_ids))
        _finish_deletions()


def _runs_to_forget(selection: Selection, inventory: Inventory) -> tuple[set[str], set[str]]:
    """Return the ids of the runs that may hold the texts: in the warehouse, and in Prefect."""
    kind = selection.request.kind
    if kind == "detector":
        return set(), set()
    corpora = {row.corpus for row in inventory.corpora} if kind == "corpus" else set()

    def affected(records: dict[str, dict[str, Any]]) -> set[str]:
        with_texts = runs_with_texts(records, selection.quotes, corpora, inventory.source_files)
        return with_texts | (records.keys() & inventory.run_ids)

    return affected(recorded_runs(selection)), affected(prefect_records.recorded_runs())


def _describe_deleted(inventory: Inventory, cleanup: PendingCleanup, plan: FilePlan) -> list[str]:
    lines = []
    for row in inventory.corpora:
        subject = "The corpus" if row.whole else "These texts and their copies in"
        lines.append(f"{subject} {row.corpus} ({count_of(row.versions, 'version')})")
    lines += [f"Id {row.item_id}: {_excerpt(row.text)}" for row in inventory.examples]

    counts = [count_of(count, noun) for noun, count in inventory.counts.items() if count]
    if cleanup.runs:
        counts.append(f"{count_of(len(cleanup.runs), 'run')} in Prefect's records")
    if counts:
        lines.append(", ".join(counts))

    detectors_by_corpus: dict[str, list[str]] = {}
    for row in inventory.results:
        detectors_by_corpus.setdefault(row.corpus, []).append(row.detector)
    for corpus, detectors in detectors_by_corpus.items():
        lines.append(f"The results on {corpus} of {format_list(detectors, 30)}")

    for change in plan.changes:
        if change.replacement:
            lines.append(f"{count_of(change.removed_rows, 'row')} of {change.location}")
        else:
            lines.append(f"The file {change.location}")
    lines.append(
        "The unchanged reports and frames in the workspace and the store, the Data Docs, "
        "and the log files"
    )
    return lines


def _describe_remaining(inventory: Inventory, plan: FilePlan) -> list[str]:
    lines = [
        f"{count_of(row.texts, 'text')} that {row.corpus} also holds"
        for row in inventory.corpora_sharing_texts
    ]
    lines += [
        f"Other rows that quote them, in {corpus}, with the ids {format_list(ids, 30)}"
        for corpus, ids in inventory.quoting_ids.items()
    ]
    lines += [
        f"Another text that had the id {row.item_id}, which a second run removes: "
        f"{_excerpt(row.text)}"
        for row in inventory.former_id_holders
    ]
    lines += [f"{location}, which {reason}" for location, reason in sorted(plan.kept.items())]
    lines += [
        f"The file that it was read from: {path}"
        for path in inventory.source_files
        if is_address(path) or (not locations_in_store([path]) and "://" not in path)
    ]
    lines += [f"The sheet {path}" for path in sorted(filter(is_address, inventory.sheets))]
    databases = {
        spec.get("database_env") or spec.get("database_secret") for spec in inventory.source_specs
    }
    lines += [
        f"The database that it was read from, in {name}" for name in sorted(filter(None, databases))
    ]
    lines.append(
        "Old backups, exported detectors, files outside the workspace or in a bucket, "
        "your own tables, and what an LLM's server was sent"
    )
    settings = Settings()
    if settings.database_url:
        lines.append(
            "The write-ahead log, statistics, replicas and backups of your Postgres server"
        )
    if settings.prefect_url or settings.store:
        lines.append("Other machines' workspaces, and old versions of files that the store keeps")
    return lines


def _excerpt(text: str) -> str:
    line = " ".join(text.split())
    if len(line) <= _MAX_EXCERPT_CHARACTERS:
        return line
    return f"{line[: _MAX_EXCERPT_CHARACTERS - 3]}..."


def _finish_deletions() -> list[DeletionRequest]:
    """Do the clean-up of every deletion whose rows are gone, and return their requests.

    Each step is idempotent, so a clean-up that was killed can start over.
    """
    deletions = unfinished_deletions()
    for deletion_id, request, cleanup in deletions:
        log.info("Finishing `%s`: files, records and free space", request)
        recompute_outdated()
        _remove_models_and_caches(request, cleanup)
        erase()
        prefect_records.delete_runs(list(cleanup.runs))
        _truncate_logs()
        mark_finished(deletion_id)
    return [request for _, request, _ in deletions]


def _remove_models_and_caches(request: DeletionRequest, cleanup: PendingCleanup) -> None:
    """Remove the deleted models, and every cache or scratch folder that may hold a text."""
    home = Settings().home
    folders = [model_folder(identity) for identity in cleanup.models]
    folders += [home / name for name in _SCRATCH_FOLDERS]
    if request.kind != "detector":
        folders.append(home / VECTORS_FOLDER)
    for folder in folders:
        if folder.exists():
            shutil.rmtree(folder)
    store.remove("labelling")
    store.remove(DATA_DOCS_FOLDER)
    for name in cleanup.files:
        store.remove(f"files/{name}")
    for identity in cleanup.models:
        store.remove(f"models/{identity}")


def _truncate_logs() -> None:
    for pattern in _LOG_PATTERNS:
        for path in Settings().home.glob(pattern):
            os.truncate(path, 0)
