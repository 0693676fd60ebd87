"""Running pg_dump, pg_restore and psql, with TLS whenever our own connection uses it."""

import os
import re
import shutil
import subprocess
from pathlib import Path

from sqlalchemy import URL

from ..core.errors import UserError
from .connection import driver_of, open_engine
from .embedded import programs
from .reader import plain_url


def run_client(program: str, *arguments: str | Path, url: URL | None = None) -> str:
    """Run a Postgres client program, connected to `url` if one is given, and return its stdout."""
    executable = programs() / program
    connection_arguments = []
    environment = dict(os.environ)
    if url:
        with open_engine(url).connect() as connection:
            driver = driver_of(connection)
            if driver.pgconn.ssl_in_use:  # The bundled programs are built without TLS.
                executable = _system_client(program, driver.info.server_version // 10000)
                if not driver.info.get_parameters().get("sslmode", "").startswith("verify"):
                    url = url.update_query_dict({"sslmode": "require"})
            connection.invalidate()
        # The password goes through the environment, since any user can read a command line.
        connection_arguments = ["--dbname", plain_url(url._replace(password=None)), "--no-password"]
        if url.password:
            environment["PGPASSWORD"] = url.password
    command = [executable, *connection_arguments, *arguments]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    if result.returncode:
        messages = result.stderr.strip().splitlines()
        raise UserError(messages[0] if messages else f"{program} failed")
    return result.stdout


def _system_client(program: str, server_major: int) -> Path:
    """Find an installed client program whose major version is at least the server's."""
    candidates = sorted(Path("/usr/lib/postgresql").glob(f"*/bin/{program}"))
    on_path = shutil.which(program)
    if on_path:
        candidates.insert(0, Path(on_path))
    for path in candidates:
        version = subprocess.run([path, "--version"], capture_output=True, text=True).stdout
        major = re.search(r"\) (\d+)", version)
        if major and int(major[1]) >= server_major:
            return path
    raise UserError(
        f"The warehouse's connection uses TLS, so this needs the system's {program}, version "
        f"{server_major} or later.\nOn Debian: apt install postgresql-client-{server_major}"
    )
