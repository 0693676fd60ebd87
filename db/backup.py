"""Backups, in pg_dump's custom format. With models, that and their folders in a tar file."""

import re
import shutil
import tarfile
import tempfile
from pathlib import Path

from sqlalchemy import text

from ..core.errors import UserError, first_line
from ..workspace import store
from ..workspace.progress import log
from ..workspace.settings import Settings
from ..workspace.store import unpack
from .clients import run_client
from .connection import engine, open_engine, owner_url, query
from .schema import check_revision

_DUMP = "warehouse.dump"
_CLEAR = b"""
SET client_min_messages = error;
DROP SCHEMA IF EXISTS store CASCADE;
DROP VIEW IF EXISTS view_columns;
"""


def back_up(path: Path, with_models: bool = False) -> None:
    """Consistent even while runs go on. The file appears whole or not at all."""
    if path.exists():
        raise UserError(f"{path} exists. Choose another name.")
    with tempfile.TemporaryDirectory(dir=path.absolute().parent) as folder:
        (draft := Path(folder, _DUMP)).touch(mode=0o600)
        run_client("pg_dump", "--format=custom", "--file", draft, url=engine().url)
        (_with_models(draft) if with_models else draft).rename(path)


def _with_models(dump: Path) -> Path:
    """Those that workers have trained are in the store."""
    (packed := dump.with_name("packed")).touch(mode=0o600)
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
    """Fills an empty warehouse, in one transaction, and then migrates it."""
    if not tarfile.is_tarfile(path):
        return _restore_dump(path, path)
    with tempfile.TemporaryDirectory(dir=Settings().folder("scratch")) as folder:
        try:
            with tarfile.open(path) as archive:
                unpack(archive, Path(folder))
        except (tarfile.TarError, EOFError) as error:
            raise UserError(f"{path} is damaged: {first_line(error)}.") from None
        if not Path(folder, _DUMP).is_file():
            raise UserError(f"{path} is not a backup of an affectbench warehouse.")
        _restore_dump(Path(folder, _DUMP), path, Path(folder, "models"))


def _move_models(unpacked: Path) -> None:
    for model in unpacked.glob("*/*"):
        if not (target := Settings().folder("models") / model.relative_to(unpacked)).exists():
            target.parent.mkdir(exist_ok=True)
            model.rename(target)


def _restore_dump(path: Path, shown: Path, models: Path | None = None) -> None:
    stamp = run_client(
        "pg_restore", "--data-only", "--table=alembic_version", "--file=-", path.absolute()
    )
    if not (revision := re.search(r"FROM stdin;\n(\w+)", stamp)):
        raise UserError(f"{shown} is not a backup of an affectbench warehouse.")
    check_revision(revision[1])
    url = owner_url(Settings())
    with open_engine(url).connect() as connection:
        if connection.scalar(text("SELECT to_regclass('store.runs')")) and connection.scalar(
            text(
                "SELECT 1 FROM store.corpus_versions UNION ALL SELECT 1 FROM store.answers LIMIT 1"
            )
        ):
            raise UserError(
                "This warehouse holds data. Restore into a new AFFECTBENCH_HOME or database."
            )
    if models:
        _move_models(models)
    with tempfile.TemporaryDirectory(dir=Settings().folder("scratch")) as folder:
        dumped, script = Path(folder, "dumped.sql"), Path(folder, "script.sql")
        run_client("pg_restore", "--no-owner", "--no-privileges", "--file", dumped, path.absolute())
        with dumped.open("rb") as source, script.open("wb") as target:
            target.write(_CLEAR)
            # Servers before version 17 do not know this setting.
            target.write(source.read(4096).replace(b"SET transaction_timeout = 0;", b"", 1))
            shutil.copyfileobj(source, target)
        options = ["--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1"]
        run_client("psql", *options, "--file", script, "--command=ANALYZE", url=url)
    engine()
