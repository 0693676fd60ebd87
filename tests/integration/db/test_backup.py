import psycopg
import pytest

from affectbench.core.hashing import folder_digest
from affectbench.db.schema import known_revisions
from helpers import Workspace, demo_rows, ingest_rows, predictions_of, rows, value


def test_a_round_trip_to_a_new_workspace_and_to_an_older_server(
    flows, shared, workspace, external_postgres, tmp_path
):
    corpus = ingest_rows(flows, tmp_path, demo_rows(40))
    flows.benchmark(corpus, ["lexicon", "tfidf"])
    shared.run("db", "backup", tmp_path / "backup", "--with-models")
    assert "exists" in shared.fail("db", "backup", tmp_path / "backup")
    assert "holds data" in shared.fail("db", "restore", tmp_path / "backup")

    with psycopg.connect(external_postgres, autocommit=True) as connection:
        connection.execute("CREATE DATABASE restored")
    external = Workspace(
        tmp_path / "other",
        AFFECTBENCH_DATABASE_URL=external_postgres.replace("/postgres", "/restored"),
    )
    workspace.run("sql", "SELECT 1")  # An empty warehouse that exists already is no obstacle.
    tables = [row[0] for row in rows("SELECT tablename FROM pg_tables WHERE schemaname = 'store'")]
    tables.remove("signatures")  # A cache, which backups leave out.
    for target in (workspace, external):
        target.run("db", "restore", tmp_path / "backup")
        for query in [
            predictions_of(corpus, "lexicon"),
            *(f"SELECT count(*) FROM store.{t}" for t in tables),
        ]:
            assert target.query(query) == rows(query)
        assert not target.query("SELECT 1 FROM store.signatures")
        model = value(
            "SELECT identity FROM trainings WHERE trained_on = :c AND kind = 'linear' LIMIT 1",
            c=corpus,
        )
        ours, theirs = (
            folder_digest(each.home / "models" / model[:20]) for each in (shared, target)
        )
        assert ours == theirs and any((target.home / "models" / model[:20]).iterdir())
        board = f"SELECT detector, macro_f1_low, rank FROM leaderboard WHERE corpus = '{corpus}'"
        assert target.sql(board) == shared.sql(board) != []


@pytest.mark.parametrize("fault", ["newer", "not a backup"])
def test_a_bad_backup_is_refused(shared, workspace, tmp_path, fault):
    if fault == "newer":
        shared.run("sql", "SELECT 1")
        rows("UPDATE store.alembic_version SET version_num = '9999'")
        try:
            from affectbench.db.backup import back_up

            back_up(tmp_path / "backup")
        finally:
            rows("UPDATE store.alembic_version SET version_num = :r", r=known_revisions()[-1])
    else:
        (tmp_path / "backup").write_text("hello " * 200)
    assert ("newer release" if fault == "newer" else "archive") in workspace.fail(
        "db", "restore", tmp_path / "backup"
    )
    assert not (workspace.home / "postgres").exists()
