"""Migration 0013 on the rarer answers of schema 0001. The upgrade test has the usual ones."""

import json
import runpy
from dataclasses import asdict

import psycopg
import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import create_engine, make_url, text

from affectbench.core.chat import Request
from affectbench.detection.stored_chat import _answer_key
from affectbench.models.llm.model import LanguageModel
from helpers import REPOSITORY

MIGRATION = REPOSITORY / "db/migrations/versions/0013_answers_of_the_first_schema.py"
TABLES = """
    CREATE SCHEMA store
    CREATE TABLE detectors (spec jsonb)
    CREATE TABLE corpus_versions (source jsonb)
    CREATE TABLE predictions (answer_key bytea)
    CREATE TABLE attempts (answer_key bytea)
    CREATE TABLE answers (
        key bytea PRIMARY KEY, model text, prompt text, parameters jsonb,
        text text, reasoning text, finish_reason text DEFAULT 'stop', server text
    )
"""
REQUEST = Request("Traduza: olá 😀", 50, 0.0, 7, schema={"type": "object"})


@pytest.fixture(scope="module")
def engine(external_postgres):
    with psycopg.connect(external_postgres, autocommit=True) as connection:
        connection.execute("CREATE DATABASE first_answers")
    url = make_url(external_postgres).set(drivername="postgresql+psycopg", database="first_answers")
    engine = create_engine(url)
    yield engine
    engine.dispose()


@pytest.fixture
def connection(engine):
    with engine.connect() as connection:  # It is rolled back.
        connection.execute(text(TABLES))
        yield connection


def migrate(connection):
    with Operations.context(MigrationContext.configure(connection)):
        runpy.run_path(str(MIGRATION))["upgrade"]()


def store_as_before(connection, model, answer="oi", is_recorded=False):
    """Store an attempt at a translation as schema 0001 did, and return the answer's key."""
    identity = model.identity() | {"model": model.model}
    key = _answer_key(identity, REQUEST)
    parameters = asdict(REQUEST)
    values = {"key": key, "model": model.model, "prompt": parameters.pop("prompt"), "text": answer}
    insert = "INSERT INTO store.answers VALUES (:key, :model, :prompt, CAST(:json AS jsonb), :text)"
    connection.execute(text(insert), values | {"json": json.dumps(parameters)})
    connection.execute(text("INSERT INTO store.attempts VALUES (:key)"), {"key": key})
    if is_recorded:
        source = json.dumps({"translation": {}, "model": identity})
        insert = "INSERT INTO store.corpus_versions VALUES (CAST(:source AS jsonb))"
        connection.execute(text(insert), {"source": source})
    return key


def attempted_keys(connection):
    sql = "SELECT key FROM store.attempts LEFT JOIN store.answers ON key = answer_key"
    return set(connection.scalars(text(sql)))


def gguf_model(path, **fields):
    path.write_bytes(b"weights")
    return LanguageModel(runner="llama.cpp", model=str(path), **fields)


def test_a_recorded_models_answers_follow_its_weights_after_the_file_has_moved(
    connection, tmp_path
):
    settings = {"max_model_len": 512, "server_arguments": ("--threads", "1")}
    store_as_before(connection, gguf_model(tmp_path / "a.gguf", **settings), is_recorded=True)
    (tmp_path / "a.gguf").unlink()
    migrate(connection)
    moved = gguf_model(tmp_path / "b.gguf", **settings)
    assert attempted_keys(connection) == {_answer_key(moved.identity(), REQUEST)}


def test_an_interrupted_translations_answers_are_found_by_the_models_files(connection, tmp_path):
    (tmp_path / "folder").mkdir()
    (tmp_path / "folder/config.json").write_text("{}")
    in_folder = LanguageModel(runner="local", model=str(tmp_path / "folder"), precision="float32")
    models = [in_folder, gguf_model(tmp_path / "a.gguf")]
    for model in models:
        store_as_before(connection, model)
    migrate(connection)
    assert attempted_keys(connection) == {_answer_key(m.identity(), REQUEST) for m in models}


def test_the_same_weights_under_two_paths_lose_no_answer(connection, tmp_path):
    models = [gguf_model(tmp_path / name) for name in ("a.gguf", "b.gguf")]
    for model in models:
        store_as_before(connection, model, is_recorded=True)
    migrate(connection)
    keys = attempted_keys(connection)
    assert len(keys - {None}) == 2 and _answer_key(models[0].identity(), REQUEST) in keys


def test_a_hub_models_answers_keep_their_keys(connection):
    model = LanguageModel(
        runner="local", model="some/model", revision="a" * 40, precision="float32"
    )
    key = store_as_before(connection, model, is_recorded=True)
    migrate(connection)
    assert attempted_keys(connection) == {key} == {_answer_key(model.identity(), REQUEST)}


@pytest.mark.parametrize(
    ("stored", "expected"),
    [
        (str([{"type": "text", "text": "j\0oy \ud83d"}]), "joy ?"),
        ("[{'emotion': 'joy'}]", "[{'emotion': 'joy'}]"),
        ("[{'type': 'text', 'te", "[{'type': 'text', 'te"),
    ],
)
def test_only_a_whole_list_of_parts_is_split(connection, tmp_path, stored, expected):
    store_as_before(connection, gguf_model(tmp_path / "a.gguf"), stored)
    migrate(connection)
    answers = connection.execute(text("SELECT text, reasoning FROM store.answers")).all()
    assert answers == [(expected, None)]
