"""Backing up and restoring the warehouse.

A backup is a file in pg_dump's custom format. A backup with models is a tar archive of that file
and the folders of the trained models.
"""

import re
import shutil
import tarfile
import tempfile
from pathlib import Path

from sqlalchemy import URL, text

from ..core.errors import UserError, first_line
from ..workspace import store
from ..workspace.progress import log
from ..workspace.settings import Settings
from .clients import run_client
from .connection import engine, open_engine, owner_url, query
from .schema import check_revision

_DUMP = "warehouse.dump"
_DROP_EMPTY_WAREHOUSE = b"""
SET client_min_messages = error;
DROP SCHEMA IF EXISTS store CASCADE;
DROP VIEW IF EXISTS view_columns;
"""


def back_up(path: Path, with_models: bool = False) -> None:
    """Write a backup to a new file, atomically. It is consistent even while runs go on."""
    if path.exists():
        raise UserError(f"{path} exists. Choose another name.")
    with tempfile.TemporaryDirectory(dir=path.absolute().parent) as scratch:
        draft = Path(scratch, _DUMP)
        draft.touch(mode=0o600)
        options = ["--format=custom", "--exclude-table-data=store.signatures"]  # They are a cache.
        run_client("pg_dump", *options, "--file", draft, url=engine().url)
        if with_models:
            draft = _pack_with_models(draft)
        draft.rename(path)


def _pack_with_models(dump: Path) -> Path:
    """Archive a dump with the trained models, fetching those that workers put in the store."""
    packed = dump.with_name("packed")
    packed.touch(mode=0o600)
    models = Settings().folder("models")
    trained = "SELECT identity, part FROM store.trainings JOIN store.detectors ON id = detector_id"
    with tarfile.open(packed, "w", dereference=True) as archive:
        archive.add(dump, _DUMP)
        for identity, part in query(trained):
            folder = models / identity[:20] / part
            if folder.exists() or store.get_folder(f"models/{identity}/{part}", folder):
                archive.add(folder, f"models/{identity[:20]}/{part}")
            else:
                log.warning(
                    "A model of %s is not on this machine, and will be trained again", identity[:12]
                )
    return packed


def restore(path: Path) -> None:
    """Fill an empty warehouse from a backup, in one transaction, and then migrate it."""
    if not tarfile.is_tarfile(path):
        _restore_dump(path, backup=path)
        return
    with tempfile.TemporaryDirectory(dir=Settings().folder("scratch")) as scratch:
        try:
            with tarfile.open(path) as archive:
                store.unpack(archive, Path(scratch))
        except (tarfile.TarError, EOFError) as error:
            raise UserError(f"{path} is damaged: {first_line(error)}.") from None
        dump = Path(scratch, _DUMP)
        if not dump.is_file():
            raise UserError(f"{path} is not a backup of an affectbench warehouse.")
        _restore_dump(dump, backup=path, models=Path(scratch, "models"))


def _move_models(unpacked: Path) -> None:
    """Move unpacked models into the workspace, except those that it has already."""
    for model in unpacked.glob("*/*"):
        target = Settings().folder("models") / model.relative_to(unpacked)
        if not target.exists():
            target.parent.mkdir(exist_ok=True)
            model.rename(target)


def _restore_dump(dump: Path, backup: Path, models: Path | None = None) -> None:
    """Check a dump and load it. `backup` is the user's file, which messages name."""
    version_table = run_client(
        "pg_restore", "--data-only", "--table=alembic_version", "--file=-", dump.absolute()
    )
    revision = re.search(r"FROM stdin;\n(\w+)", version_table)
    if not revision:
        raise UserError(f"{backup} is not a backup of an affectbench warehouse.")
    check_revision(revision[1])
    url = owner_url(Settings())
    if _holds_data(url):
        raise UserError(
            "This warehouse holds data. Restore into a new AFFECTBENCH_HOME or database."
        )
    if models:
        _move_models(models)
    _load_dump(dump, url)
    engine()  # The first connection migrates the warehouse.


def _holds_data(url: URL) -> bool:
    """Return whether a database has any corpus or LLM answer, without migrating it."""
    any_row = "SELECT 1 FROM store.corpus_versions UNION ALL SELECT 1 FROM store.answers LIMIT 1"
    with open_engine(url).connect() as connection:
        has_tables = connection.scalar(text("SELECT to_regclass('store.runs')"))
        return bool(has_tables and connection.scalar(text(any_row)))


def _load_dump(dump: Path, url: URL) -> None:
    """Replace the empty warehouse with a dump. It goes through psql, to be one transaction."""
    with tempfile.TemporaryDirectory(dir=Settings().folder("scratch")) as scratch:
        dump_as_sql = Path(scratch, "dumped.sql")
        run_client(
            "pg_restore", "--no-owner", "--no-privileges", "--file", dump_as_sql, dump.absolute()
        )
        script = Path(scratch, "script.sql")
        with dump_as_sql.open("rb") as source, script.open("wb") as target:
            target.write(_DROP_EMPTY_WAREHOUSE)
            # Servers before version 17 do not know this setting.
            target.write(source.read(4096).replace(b"SET transaction_timeout = 0;", b"", 1))
            shutil.copyfileobj(source, target)
        options = ["--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1"]
        run_client("psql", *options, "--file", script, "--command=ANALYZE", url=url)
