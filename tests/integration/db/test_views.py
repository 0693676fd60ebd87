"""Views are installed by their content, joins between them are linear, and queries end."""

import itertools
import shutil

import psycopg
import pytest
from sqlalchemy import make_url, text

from affectbench.core.errors import UpgradeBlocked
from affectbench.db import installed_views, schema
from affectbench.db.connection import engine, open_engine
from affectbench.db.reader import PLANNER_SETTINGS, plain_url, read_only
from helpers import distinct_texts, ingest_rows, unique, value, wait_for


@pytest.fixture
def warehouse(external_postgres, tmp_path, monkeypatch):
    """A new warehouse whose view files can be edited. Calling it migrates, and runs a statement."""
    monkeypatch.setattr(
        installed_views, "FOLDER", shutil.copytree(installed_views.FOLDER, tmp_path / "views")
    )
    name = unique("db").replace("-", "")
    with psycopg.connect(external_postgres, autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {name}")
    engine = open_engine(make_url(external_postgres).set("postgresql+psycopg", database=name))

    def run(statement):
        with engine.connect() as connection:
            schema.migrate(connection)
            result = connection.execute(text(statement))
            found = result.all() if result.returns_rows else None
            connection.commit()
            return found

    run("CREATE VIEW mine AS SELECT paper_table, value FROM published_results")
    yield run
    engine.dispose()


def edit(view, old, new):
    path = installed_views.FOLDER / "public" / f"{view}.sql"
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def test_a_new_view_is_one_file(warehouse):
    path = installed_views.FOLDER / "public" / "answer.sql"
    path.write_text("-- The answer.\nSELECT 42 AS n FROM published_results LIMIT 1")
    assert warehouse("SELECT n, obj_description('answer'::regclass) FROM answer") == [
        (42, "The answer.")
    ]
    path.unlink()
    assert warehouse("SELECT to_regclass('answer')") == [(None,)]


def test_a_column_in_the_middle_leaves_a_users_views_and_grants(warehouse):
    before = warehouse("SELECT * FROM mine ORDER BY 1, 2")
    warehouse("GRANT SELECT ON published_results TO pg_monitor")
    edit("published_results", "reported_by, paper_table,", "reported_by, 7 AS seven, paper_table,")
    assert warehouse("SELECT DISTINCT seven FROM published_results") == [(7,)]
    assert warehouse("SELECT * FROM mine ORDER BY 1, 2") == before != []
    assert warehouse("SELECT has_table_privilege('pg_monitor', 'published_results', 'SELECT')")[0][
        0
    ]


def test_what_a_user_made_is_never_dropped_or_overwritten(warehouse):
    edit("published_results", "value, low, high", "value, low")
    with pytest.raises(UpgradeBlocked, match="your view mine depends on view published_results"):
        warehouse("SELECT 1")
    edit("published_results", "value, low", "value, low, high")
    (path := installed_views.FOLDER / "public" / "mine.sql").write_text("SELECT 1 AS n")
    with pytest.raises(UpgradeBlocked, match="Rename yours"):
        warehouse("SELECT 1")
    path.unlink()
    assert warehouse("SELECT * FROM mine")


def rows_handled(plan):
    own = plan["Actual Rows"] + sum(v for k, v in plan.items() if k.startswith("Rows Removed"))
    return own * plan["Actual Loops"] + sum(map(rows_handled, plan.get("Plans", ())))


def test_joins_between_the_views_are_linear(flows, tmp_path):
    count = 6000  # Far more than the evaluations that other tests leave, which a plan may scan.
    records = [
        {"text": f"feliz {words}", "label": ["joy", "fear"][n % 2], "stance": "yes"}
        for n, words in enumerate(distinct_texts(count))
    ]
    corpus = ingest_rows(flows, tmp_path, records)
    flows.benchmark(corpus, ["lexicon"])
    # Filters that keep most rows, and that the planner takes to keep next to none.
    lexicon, joy = "{0}.detector = 'lexicon'", "{0}.emotion = 'joy'"
    stance, readable = "{0}.attributes ->> 'stance' = 'yes'", "{0}.status || '' = 'ok'"
    views = {
        **dict.fromkeys(("corpus_texts", "corpus_texts_history"), (stance,)),
        **dict.fromkeys(("gold_labels", "gold_labels_history"), (joy,)),
        **dict.fromkeys(
            ("predictions", "predictions_history", "outcomes"), (lexicon, joy, readable)
        ),
        "lexicon_evidence": (lexicon, joy),
    }
    for (a, b), narrow in itertools.product(
        itertools.combinations_with_replacement(views, 2), (0, 1)
    ):
        filters = [
            f.format(n) for n, v in (("a", a), ("b", b)) for f in views[v] if narrow or f == lexicon
        ]
        keys = "corpus, item_id" + ", version" * ("history" in a and "history" in b)
        query = f"SELECT count(*) FROM {a} AS a JOIN {b} AS b USING ({keys}) WHERE "
        query += " AND ".join([f"corpus = '{corpus}'", *filters])
        with read_only(f"EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) {query}") as (_, found):
            plan = next(found)[0][0]["Plan"]
        assert count < rows_handled(plan) < count * count / 6, query


def test_a_join_is_linear_on_a_large_corpus_among_many_small_ones(flows, tmp_path):
    corpus = ingest_rows(flows, tmp_path, [{"text": words} for words in distinct_texts(3000)])
    small_copies = f"""
        CREATE TEMPORARY TABLE copies AS SELECT versions.*, n FROM store.corpus_versions AS versions,
            generate_series(1, 300) AS n WHERE corpus = '{corpus}';
        CREATE TEMPORARY TABLE rows AS SELECT item_rows.*, n FROM copies
            JOIN store.item_rows USING (corpus_id) WHERE length(item_id) = 1;
        CREATE TEMPORARY TABLE layouts AS SELECT DISTINCT ON (n) block_layouts.*, n FROM copies
            JOIN store.block_layouts USING (corpus_id) ORDER BY n, block;
        UPDATE copies SET id = -n, corpus_id = -n, corpus = corpus || n;
        UPDATE rows SET corpus_id = -n, block = 1e7 + n, item_key = (1e7 + n) * 100 + item_key % 100;
        UPDATE layouts SET corpus_id = -n, block = 1e7 + n, first_version_id = -n;
        ALTER TABLE copies DROP n;
        ALTER TABLE rows DROP n;
        ALTER TABLE layouts DROP n;
        INSERT INTO store.corpus_versions TABLE copies;
        INSERT INTO store.item_rows TABLE rows;
        INSERT INTO store.block_layouts TABLE layouts;
        ANALYZE store.item_rows, store.block_layouts, store.corpus_versions"""
    join = f"""SELECT count(*) FROM corpus_texts_history AS a JOIN corpus_texts_history AS b
        USING (corpus, item_id, version) WHERE corpus = '{corpus}'"""
    with psycopg.connect(plain_url(engine().url)) as owner, owner.transaction(force_rollback=True):
        owner.execute(small_copies)
        for setting in PLANNER_SETTINGS:
            owner.execute(f"SET {setting}")
        (plans,) = owner.execute(f"EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) {join}").fetchone()
    assert 3000 < rows_handled(plans[0]["Plan"]) < 100 * 3000


def test_a_query_does_not_slow_down_with_the_number_of_versions(flows, tmp_path):
    records = [{"text": text, "joy": n % 2} for n, text in enumerate(distinct_texts(3000))]
    corpus = ingest_rows(flows, tmp_path, records)
    flows.benchmark(corpus, ["lexicon"])
    later_versions = f"""
        CREATE TEMPORARY TABLE copies AS SELECT versions.*, n FROM store.corpus_versions AS versions,
            generate_series(1, 200) AS n WHERE corpus = '{corpus}';
        UPDATE copies SET id = 1e6 + n, version = 1 + n, content_hash = n;
        ALTER TABLE copies DROP n;
        INSERT INTO store.corpus_versions TABLE copies;
        CREATE TEMPORARY TABLE results AS SELECT evaluations.*, copies.id AS copy_id FROM store.evaluations,
            copies WHERE version_id = (SELECT version_id FROM store.corpora WHERE name = '{corpus}');
        UPDATE results SET id = -(id * 200 + copy_id % 200), version_id = copy_id;
        ALTER TABLE results DROP copy_id;
        INSERT INTO store.evaluations TABLE results;
        ANALYZE store.corpus_versions, store.evaluations"""
    with psycopg.connect(plain_url(engine().url)) as owner, owner.transaction(force_rollback=True):
        owner.execute(later_versions)
        for setting in PLANNER_SETTINGS:
            owner.execute(f"SET {setting}")
        for view in ("corpus_texts", "gold_labels", "predictions", "outcomes", "doubtful_labels"):
            query = f"SELECT count(*) FROM {view} WHERE corpus = '{corpus}'"
            (plans,) = owner.execute(
                f"EXPLAIN (ANALYZE, TIMING OFF, FORMAT JSON) {query}"
            ).fetchone()
            assert 3000 < rows_handled(plans[0]["Plan"]) < 200 * 3000, view


def test_killing_the_client_ends_its_query(shared):
    mark = unique("q")
    running = f"SELECT count(*) FROM pg_stat_activity WHERE state = 'active' AND query ~ 'FETCH|{mark}' AND usename <> current_user"
    client = shared.start(
        "sql",
        f'SELECT count(*) AS "{mark}" FROM generate_series(1, 1e5) AS a, generate_series(1, 1e6) AS b',
    )
    wait_for(lambda: value(running))
    client.kill()
    client.communicate()
    wait_for(lambda: not value(running), seconds=60)
