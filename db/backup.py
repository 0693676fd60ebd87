"""Backups, in pg_dump's custom format."""

import os
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from sqlalchemy import URL, text

from ..core.errors import UserError
from ..runtime.settings import Settings
from .connection import engine, open_engine, owner_url
from .embedded import programs
from .reader import plain_url
from .schema import check_revision

_CLEAR = b"""
SET client_min_messages = error;
DROP SCHEMA IF EXISTS store CASCADE;
DROP VIEW IF EXISTS view_columns;
"""


def _run(program: str, *arguments: str | Path, url: URL | None = None) -> str:
    # The password goes through the environment, since any user can read a command line.
    address = ["--dbname", plain_url(url._replace(password=None)), "--no-password"] if url else []
    environment = os.environ | ({"PGPASSWORD": url.password} if url and url.password else {})
    result = subprocess.run(
        [programs() / program, *address, *arguments],
        env=environment,
        capture_output=True,
        text=True,
    )
    if result.returncode:
        raise UserError(next(iter(result.stderr.strip().splitlines()), f"{program} failed"))
    return result.stdout


def back_up(path: Path) -> None:
    """Consistent even while runs go on. The file appears whole or not at all."""
    if path.exists():
        raise UserError(f"{path} exists. Choose another name.")
    with tempfile.TemporaryDirectory(dir=path.absolute().parent) as folder:
        draft = Path(folder, "draft")
        draft.touch(mode=0o600)
        _run("pg_dump", "--format=custom", "--file", draft, url=engine().url)
        draft.rename(path)


def restore(path: Path) -> None:
    """Fills an empty warehouse, in one transaction, and then migrates it."""
    stamp = _run(
        "pg_restore", "--data-only", "--table=alembic_version", "--file=-", path.absolute()
    )
    if not (revision := re.search(r"FROM stdin;\n(\w+)", stamp)):
        raise UserError(f"{path} is not a backup of an affectbench warehouse.")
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
    with tempfile.TemporaryDirectory(dir=Settings().folder("scratch")) as folder:
        dumped, script = Path(folder, "dumped.sql"), Path(folder, "script.sql")
        _run("pg_restore", "--no-owner", "--no-privileges", "--file", dumped, path.absolute())
        with dumped.open("rb") as source, script.open("wb") as target:
            target.write(_CLEAR)
            # Servers before version 17 do not know this setting.
            target.write(source.read(4096).replace(b"SET transaction_timeout = 0;", b"", 1))
            shutil.copyfileobj(source, target)
        options = ["--no-psqlrc", "--quiet", "--single-transaction", "--set=ON_ERROR_STOP=1"]
        _run("psql", *options, "--file", script, "--command=ANALYZE", url=url)
    engine()
