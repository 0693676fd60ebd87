"""Servers as hosts run them: with TLS only, or behind PgBouncer."""

import subprocess
import sys

import pytest

from affectbench.core.errors import UserError
from affectbench.db import clients
from helpers import Workspace
from servers import new_database, pgbouncer, system_postgres

WITHOUT_HASHED_PASSWORDS = """
import psycopg
from affectbench.db import reader
execute = psycopg.Connection.execute
def refusing(connection, statement, *values):
    if "SCRAM-SHA-256$" in str(statement):
        raise psycopg.errors.InternalError_("only plain passwords are supported")
    return execute(connection, statement, *values)
psycopg.Connection.execute = refusing
print(getattr(reader.reader_url(), "username", None))
"""


@pytest.fixture(scope="module")
def tls_only():
    with system_postgres(only_tls=True) as url:
        yield url


def test_a_backup_and_its_restore_use_tls_where_the_warehouse_does(tls_only, tmp_path):
    source = Workspace(tmp_path, AFFECTBENCH_DATABASE_URL=tls_only)
    source.query("INSERT INTO store.texts (digest, text) VALUES ('a', 'kept') RETURNING 1")
    source.run("db", "backup", tmp_path / "backup")
    target = Workspace(
        tmp_path, AFFECTBENCH_DATABASE_URL=f"{new_database(tls_only)}?sslmode=require"
    )
    target.run("db", "restore", tmp_path / "backup")
    assert target.query("SELECT text FROM store.texts") == [("kept",)]


def test_without_a_client_that_is_new_enough_nothing_travels_in_the_clear():
    with pytest.raises(UserError, match="apt install postgresql-client-99"):
        clients._system_client("pg_dump", 99)


def test_a_plain_password_for_the_reading_role_goes_only_over_tls(
    tls_only, external_postgres, tmp_path
):
    def reader_at(server):
        environment = Workspace(tmp_path, AFFECTBENCH_DATABASE_URL=new_database(server)).environment
        return subprocess.check_output(
            [sys.executable, "-c", WITHOUT_HASHED_PASSWORDS], env=environment, text=True
        )

    assert reader_at(tls_only).startswith("affectbench_reader_")
    assert reader_at(external_postgres) == "None\n"


def test_pgbouncer_works_in_session_mode_and_is_refused_in_transaction_mode(
    external_postgres, shared
):
    database = new_database(external_postgres)
    with pgbouncer(database, "transaction") as url:
        assert "transaction mode" in Workspace(shared.home, AFFECTBENCH_DATABASE_URL=url).fail(
            "sql", "SELECT 1"
        )
    with pgbouncer(database, "session") as url:
        pooled = Workspace(shared.home, AFFECTBENCH_DATABASE_URL=url)
        pooled.run("benchmark", "demo", "-d", "lexicon", "--limit", 30)
        assert pooled.sql("SELECT count(*) FROM leaderboard") == [{"count": 4}]
