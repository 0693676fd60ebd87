"""`predict` on a stored corpus, and into a table of another database."""

import pytest
import sqlalchemy
from prefect.blocks.system import Secret

from affectbench.core.errors import UserError
from affectbench.db.connection import engine
from affectbench.db.reader import plain_url
from affectbench.detection import prediction_table
from affectbench.workspace.settings import Settings
from helpers import distinct_texts, files_holding, ingest_rows, read_rows, rows, unique, write_csv

TABLE = 'Feedback"; DROP TABLE x; --%s'
QUOTED = '"Feedback""; DROP TABLE x; --%s"'


def feedback(count):
    moods = ("feliz", "medo", "nada")
    return [
        {"id": f"f{n}", "text": f"{moods[n % 3]} {text}"}
        for n, text in enumerate(distinct_texts(count))
    ]


def upsert(flows, source, detector="lexicon", **options):
    return flows.predict(str(source), detector, to_table=TABLE, database_env="SHOP", **options)


def test_three_days_write_only_what_is_new_or_changed(flows, shop, tmp_path):
    def written():
        sql = f"SELECT id, predicted_labels, score_joy, predicted_at, xmin::text FROM {QUOTED}"
        return {row[0]: row[1:] for row in shop.execute(sql)}

    records = feedback(40)
    corpus = ingest_rows(flows, tmp_path, records[:30])
    assert upsert(flows, corpus) == 30
    monday = written()
    assert upsert(flows, corpus) == 0 and written() == monday

    records[0]["text"] = records[1]["text"]
    ingest_rows(flows, tmp_path, records, corpus)
    assert upsert(flows, corpus) == 11
    assert {key for key in monday if written()[key] != monday[key]} == {"f0"}

    # The same as in a file, whether that is made from the corpus or from its source.
    for source, language in ((corpus, None), (tmp_path / f"{corpus}.csv", "pt")):
        output = tmp_path / f"labelled-{language}.csv"
        assert flows.predict(str(source), "lexicon", str(output), language=language) == 40
        expected = {
            r["id"]: (r["predicted_labels"], float(r["score_joy"])) for r in read_rows(output)
        }
        assert {key: row[:2] for key, row in written().items()} == expected
    assert len(set(expected.values())) > 2

    assert upsert(flows, corpus, "lexicon,threshold=0.9") == 40
    sql = "SELECT identity FROM evaluations WHERE corpus = :c ORDER BY requested_at DESC LIMIT 1"
    identities = shop.execute(f"SELECT DISTINCT detector_identity FROM {QUOTED}").fetchall()
    assert identities == rows(sql, c=corpus)


def test_a_dropped_connection_leaves_whole_batches(flows, shop, tmp_path, monkeypatch):
    source = write_csv(tmp_path / "new.csv", feedback(25))
    monkeypatch.setattr(prediction_table, "_BATCH_ROWS", 10)
    assert upsert(flows, write_csv(tmp_path / "old.csv", feedback(1)), language="pt") == 1
    shop.execute(f"""
        CREATE FUNCTION drop_out() RETURNS trigger LANGUAGE plpgsql
        AS 'BEGIN PERFORM pg_terminate_backend(pg_backend_pid()); RETURN NEW; END';
        CREATE TRIGGER fault BEFORE INSERT ON {QUOTED}
        FOR EACH ROW WHEN (NEW.id = 'f15') EXECUTE FUNCTION drop_out()""")
    with pytest.raises(UserError, match="The database in SHOP failed"):
        upsert(flows, source, language="pt")
    assert shop.execute(f"SELECT count(*) FROM {QUOTED}").fetchone() == (10,)
    shop.execute(f"DROP TRIGGER fault ON {QUOTED}")
    assert upsert(flows, source, language="pt") == 15


def test_bad_tables_and_ids_are_refused(flows, shop, tmp_path):
    records = feedback(5)
    for faulty, message in (
        ([{"text": row["text"]} for row in records], "has no ids"),
        ([*records, records[0] | {"text": "outro texto"}], "also another row's"),
    ):
        with pytest.raises(UserError, match=message):
            upsert(flows, write_csv(tmp_path / "new.csv", faulty), language="pt")

    source = write_csv(tmp_path / "new.csv", records)
    upsert(flows, source, language="pt")
    for change, undo, difference in (
        ("ALTER score_joy TYPE real", "ALTER score_joy TYPE float8", "score_joy"),
        ("ADD note text", "DROP note", "note"),
    ):
        shop.execute(f"ALTER TABLE {QUOTED} {change}")
        with pytest.raises(UserError, match=f"another shape. It differs in {difference}"):
            upsert(flows, source, language="pt")
        shop.execute(f"ALTER TABLE {QUOTED} {undo}")


def test_the_url_is_shown_and_stored_nowhere(flows, shop, tmp_path, monkeypatch):
    corpus, password = ingest_rows(flows, tmp_path, feedback(5)), unique("wrong")
    for url in (
        plain_url(engine().url.set(password=password)),
        f"postgresql://ana:x@{password}@127.0.0.1:1/shop",
        f"postgresql://ana:{password}",
        password,
    ):
        monkeypatch.setenv("SHOP", url)
        with pytest.raises(UserError, match="SHOP") as error:
            upsert(flows, corpus)
        assert password not in str(error.value)
    assert not files_holding(Settings().home, password)


def test_a_study_writes_through_a_secret(flows, tmp_path):
    corpus, secret, url = (
        ingest_rows(flows, tmp_path, feedback(5)),
        unique(),
        f"sqlite:///{tmp_path}/a",
    )
    Secret(value=url).save(secret, _sync=True)
    step = f"{{step: predict, corpus: {corpus}, detector: lexicon, database_secret: {secret}, to_table: t}}"
    (study := tmp_path / "study.yaml").write_text(f"steps: [{step}]")
    seen = []
    for _ in range(2):
        flows.study(str(study))
        with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:
            seen.append(connection.exec_driver_sql("SELECT * FROM t").all())
    assert len(seen[0]) == 5 and seen[0] == seen[1]
