import os
import shutil
import stat
import subprocess
import sys
import tempfile
from pathlib import Path

import psutil
import psycopg
import pytest
from sqlalchemy import make_url

from helpers import Workspace, wait_for


def test_commands_that_start_together_share_one_migrated_server(workspace):
    workspace.home.parent.chmod(0o700)
    racers = [workspace.start("sql", "SELECT count(*) FROM leaderboard") for _ in range(3)]
    assert [(racer.communicate()[1], racer.returncode) for racer in racers] == [("", 0)] * 3
    for private in (workspace.home.parent, workspace.home, workspace.home / "secrets"):
        assert stat.S_IMODE(private.stat().st_mode) == 0o700

    url = make_url(workspace.run("db", "url", "--owner").strip())
    with pytest.raises(psycopg.OperationalError, match="password"):
        psycopg.connect(url.set(password="wrong").render_as_string(False))
    with psycopg.connect(url.render_as_string(False)) as connection:
        assert connection.execute("SHOW listen_addresses").fetchone() == ("127.0.0.1",)

    server = psutil.Process(
        int((workspace.home / "postgres/data/postmaster.pid").read_text().split()[0])
    )
    family = [server, *server.children()]
    server.kill()
    wait_for(lambda: not any(process.is_running() for process in family))
    assert "Postgres   stopped" in workspace.run("status")
    assert workspace.run("db", "url", "--owner").strip() == url.render_as_string(False)
    assert "Postgres   running" in workspace.run("status")
    assert workspace.run("down") == "Stopped Postgres.\n"
    assert "Postgres   stopped" in workspace.run("status")


# Root drops to an ordinary account after the imports, since its own Python may be out of reach.
AS_ORDINARY_USER = """
import os, pwd, psycopg, encodings.idna, filelock
from affectbench.workspace.settings import Settings
from affectbench.db import embedded
from affectbench.db.reader import plain_url
settings = Settings()
if os.geteuid() == 0:
    copy = embedded._readable_copy(embedded.programs())
    embedded.programs = lambda major: copy
    os.setuid(pwd.getpwnam("nobody").pw_uid)
server = embedded.EmbeddedPostgres(settings)
try:
    print(psycopg.connect(plain_url(server.start())).execute("SELECT 41 + 1").fetchone()[0])
finally:
    print(server.stop())
"""


@pytest.mark.parametrize("name", ["my ação", 'it\'s "$HOME" {}'])
def test_an_ordinary_user_can_use_any_path(name):
    folder = Path(tempfile.mkdtemp())
    folder.chmod(0o777)
    environment = os.environ | {"AFFECTBENCH_HOME": str(folder / name)}
    command = [sys.executable, "-c", AS_ORDINARY_USER]
    result = subprocess.run(command, env=environment, cwd=folder, capture_output=True, text=True)
    shutil.rmtree(folder)
    assert result.stdout == "42\nTrue\n", result.stderr


def test_an_external_server_is_used_and_its_password_never_shown(external_postgres, tmp_path):
    external = Workspace(tmp_path, AFFECTBENCH_DATABASE_URL=external_postgres)
    assert external.sql("SELECT count(*), current_user FROM leaderboard") == [
        {"count": 0, "current_user": "affectbench_reader_postgres"}
    ]
    assert not (tmp_path / "postgres").exists()
    for password in ("hunter2", "hunter2@hunter2"):
        wrong = external_postgres.replace(make_url(external_postgres).password, password)
        assert "hunter2" not in Workspace(tmp_path, AFFECTBENCH_DATABASE_URL=wrong).fail(
            "sql", "SELECT 1"
        )
