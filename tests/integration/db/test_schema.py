import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from affectbench.core.errors import UserError
from affectbench.db import schema, tables
from affectbench.db.connection import engine, transaction
from affectbench.db.reader import read_only
from helpers import rows, value

PROMISED = {
    "corpus_texts": "corpus item_id split text",
    "gold_labels": "corpus item_id emotion present",
    "predictions": "corpus item_id detector emotion score predicted status",
    "emotion_metrics": "corpus detector emotion tp fp fn tn "
    + " ".join(f"{m} {m}_low {m}_high" for m in ("accuracy", "precision", "recall", "f1")),
    "leaderboard": "corpus detector n coverage accuracy macro_f1 macro_f1_low macro_f1_high "
    "tied_with_best texts_per_second leaked_texts",
    "comparisons": "corpus detector_a detector_b metric difference low high p_value",
}


def test_the_promised_columns_exist_and_all_have_comments():
    columns = rows("SELECT *, obj_description(view_name::regclass) AS about FROM view_columns")
    for view, names in PROMISED.items():
        assert set(names.split()) <= {c.column_name for c in columns if c.view_name == view}
    assert [c[:2] for c in columns if not c.meaning or not c.about] == []


def test_the_migrations_build_the_declared_tables():
    options = {"include_schemas": True, "version_table_schema": "store"}
    with transaction() as connection:
        context = MigrationContext.configure(connection, opts=options)
        assert compare_metadata(context, tables.metadata) == []


def test_a_newer_warehouse_is_refused_untouched():
    rows("UPDATE store.alembic_version SET version_num = '9999'")
    try:
        with engine().connect() as connection, pytest.raises(UserError, match="newer release"):
            schema.migrate(connection)
        assert value("SELECT version_num FROM store.alembic_version") == "9999"
    finally:
        rows("UPDATE store.alembic_version SET version_num = :r", r=schema.known_revisions()[-1])


def test_the_database_knows_portuguese_case():
    assert value("SELECT lower('AÇÃO')") == "ação"


@pytest.mark.parametrize(
    "statement",
    [
        "DELETE FROM store.texts",
        "WITH gone AS (DELETE FROM store.texts RETURNING 1) SELECT * FROM gone",
        "COMMIT; CREATE TABLE mine (a int)",
        "SELECT 1; SELECT 2",
        "SELECT pg_read_file('PG_VERSION')",
        "SELECT set_config('role', 'affectbench', false)",
    ],
)
def test_users_sql_can_neither_write_nor_read_files(statement):
    with pytest.raises(UserError), read_only(statement) as (_, found):
        list(found)
