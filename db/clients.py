"""Running pg_dump, pg_restore and psql, never with less protection than our own connection has."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from sqlalchemy import URL

from ..core.errors import UserError
from .connection import open_engine
from .embedded import programs
from .reader import plain_url


def run_client(program: str, *arguments: str | Path, url: URL | None = None) -> str:
    path, address, environment = programs() / program, [], dict(os.environ)
    if url:
        with open_engine(url).connect() as connection:
            driver = connection.connection.driver_connection
            assert driver
            if driver.pgconn.ssl_in_use:  # The programs that we bring have no TLS.
                path = _system_client(program, driver.info.server_version // 10000)
                if not driver.info.get_parameters().get("sslmode", "").startswith("verify"):
                    url = url.update_query_dict({"sslmode": "require"})
            connection.invalidate()
        # The password goes through the environment, since any user can read a command line.
        address = ["--dbname", plain_url(url._replace(password=None)), "--no-password"]
        environment |= {"PGPASSWORD": url.password} if url.password else {}
    result = subprocess.run(
        [path, *address, *arguments], env=environment, capture_output=True, text=True
    )
    if result.returncode:
        raise UserError(next(iter(result.stderr.strip().splitlines()), f"{program} failed"))
    return result.stdout


def _system_client(program: str, server_major: int) -> Path:
    on_path = filter(None, [shutil.which(program)])
    for path in [
        *map(Path, on_path),
        *sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{program}")),
    ]:
        said = subprocess.run([path, "--version"], capture_output=True, text=True).stdout
        if (major := re.search(r"\) (\d+)", said)) and int(major[1]) >= server_major:
            return path
    raise UserError(
        f"The warehouse's connection uses TLS, so this needs the system's {program}, version "
        f"{server_major} or later.\nOn Debian: apt install postgresql-client-{server_major}"
    )
