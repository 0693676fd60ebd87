"""What makes two specs one detector."""

import json
import runpy
import shutil
from pathlib import Path
from typing import Literal, get_args, get_origin

import psycopg
import pytest
from alembic.migration import MigrationContext
from alembic.operations import Operations
from sqlalchemy import create_engine, make_url, text

from affectbench.core.corpus import DetectionTask
from affectbench.core.specs import Operational, Spec
from affectbench.models.base import DetectorSpec
from affectbench.models.identity import identity_fields
from affectbench.models.machine_defaults import with_machine_defaults
from affectbench.models.registry import _kinds, detector_spec
from helpers import REPOSITORY

TASK = DetectionTask("pt", ("anger", "joy"))
OF_EACH_KIND = [
    *("blend", "checkpoint", "always-absent", "emoatlas", "fine-tuned", "lexicon", "embedding"),
    *("smollm", "prior", "ready", "spacy-textcat", "student-minilm", "zero-shot"),
]
CHANGES_NO_PREDICTION = {
    *("name", "description", "terms", "batch_size", "device", "needs_gpu", "training_corpora"),
    *(
        "api_key_env",
        "api_key_hosts",
        "api_key_secret",
        "concurrency",
        "timeout",
        "retries",
        "cards",
    ),
    *("input_price", "output_price", "export", "gradient_checkpointing"),
}
COUNTS_BY_WHAT_IT_NAMES = {
    *("trained_on", "url", "server", "lexicon", "template", "head", "teaching"),
    "ignore_codebook",  # It decides whether the field `codebook` is filled, which counts.
}


def identity(spec, task=TASK):
    spec = detector_spec(spec) if isinstance(spec, str) else spec
    return identity_fields(spec, spec.resolved(task))


def another(field, value):
    if get_origin(field.annotation) is Literal:
        return next(each for each in reversed(get_args(field.annotation)) if each != value)
    if isinstance(value, bool | int | float):
        return not value if isinstance(value, bool) else value + 1
    return (
        {"other": "x"}
        if isinstance(value, dict)
        else (*value, "x")
        if isinstance(value, tuple)
        else "x"
    )


def changed(spec):
    """Each field's name, at any depth, with a copy in which only that field differs."""
    for name, field in type(spec).model_fields.items():
        value = getattr(spec, name)
        if isinstance(value, Spec):
            yield from ((n, spec.model_copy(update={name: inner})) for n, inner in changed(value))
        elif name == "encoders":
            for inner_name, inner in changed(value[0]):
                yield inner_name, spec.model_copy(update={name: (inner, *value[1:])})
        else:
            yield name, spec.model_copy(update={name: another(field, value)})


@pytest.mark.filterwarnings("ignore:Pydantic serializer")
@pytest.mark.parametrize("reference", OF_EACH_KIND)
def test_every_field_counts_unless_it_changes_no_prediction(reference, monkeypatch):
    spec = detector_spec(reference)
    # Only the fields are on trial here: what they name is hashed apart from them.
    monkeypatch.setattr(type(spec), "resources", lambda *_: {})
    monkeypatch.setattr(type(spec), "emotions", lambda *_: TASK.emotions)
    for name, other in changed(spec):
        if name not in COUNTS_BY_WHAT_IT_NAMES:
            assert (identity(other) == identity(spec)) == (name in CHANGES_NO_PREDICTION), name


def test_every_kind_is_on_trial():
    assert {detector_spec(name).kind for name in OF_EACH_KIND} == set(_kinds().names) - {"slow"}


def test_the_task_counts():
    assert identity("tfidf") != identity("tfidf", DetectionTask("pt", ("anger", "fear")))
    assert identity("lexicon") != identity("lexicon", DetectionTask("en", TASK.emotions))


def test_the_server_counts_however_it_is_named(monkeypatch):
    here = identity("llm,url=http://localhost:8000/v1")
    assert here != identity("llm,url=http://localhost:8001/v1")
    assert here == identity("llm,url=http://localhost:8001/v1,server=http://LOCALHOST:8000")
    monkeypatch.setenv("AFFECTBENCH_LLM_URL", "http://me:secret@localhost:8000/v1/")
    assert here == identity("llm") and "secret" not in str(detector_spec("llm").resolved(TASK))


@pytest.mark.parametrize(
    ("reference", "content"),
    [
        ("lexicon,lexicon={}", "joy: [feliz]"),
        ("smollm,template={}", "{{ text }}"),
        ("fine-tuned,model={.parent}", "{}"),
    ],
)
def test_a_file_counts_by_its_content_and_not_by_its_place(tmp_path, reference, content):
    (first := tmp_path / "a/file").parent.mkdir()
    first.write_text(content)
    stored = detector_spec(reference.format(first)).resolved(TASK)
    moved = Path(shutil.move(first.parent, tmp_path / "b"), "file")
    spec = detector_spec(reference.format(moved))
    assert identity(spec) == identity_fields(spec, stored)
    moved.write_text(content.replace("feliz", "alegre") + " ")
    assert identity(spec) != identity_fields(spec, stored)


def test_a_plug_ins_fields_count_unless_they_are_operational_or_new_and_at_their_default():
    class Before(DetectorSpec):
        batch_size: int = 10
        url: str = "a"
        workers: Operational[int] = 1

    class After(Before):
        novelty: int = 0

    stored = Before(kind="plugin", name="p").resolved(TASK)
    for fields in ({}, {"batch_size": 1}, {"workers": 2}, {"url": "b"}, {"novelty": 1}):
        spec = After(kind="plugin", name="p", **fields)
        assert (identity(spec) == identity_fields(spec, stored)) == (
            not {"url", "novelty"} & {*fields}
        )


@pytest.fixture(scope="module")
def migrated(external_postgres):
    """A function that passes a stored spec through the migration that writes the former values."""
    path = REPOSITORY / "db/migrations/versions/0012_former_values_in_stored_specs.py"
    upgrade = runpy.run_path(str(path))["upgrade"]
    with psycopg.connect(external_postgres, autocommit=True) as connection:
        connection.execute("CREATE DATABASE former_values")
    url = make_url(external_postgres).set(drivername="postgresql+psycopg", database="former_values")
    engine = create_engine(url)

    def migrate(stored):
        with engine.connect() as connection:  # It is rolled back.
            connection.execute(text("CREATE SCHEMA store CREATE TABLE detectors (spec jsonb)"))
            insert = text("INSERT INTO store.detectors VALUES (CAST(:spec AS jsonb))")
            connection.execute(insert, {"spec": json.dumps(stored)})
            with Operations.context(MigrationContext.configure(connection)):
                upgrade()
            return connection.scalar(text("SELECT spec FROM store.detectors"))

    yield migrate
    engine.dispose()


def without_later_fields(value):
    if isinstance(value, list):
        return [without_later_fields(item) for item in value]
    if not isinstance(value, dict):
        return value
    later = {"calibrate", "kernel", "precision", "rare_ngrams"}
    return {name: without_later_fields(value[name]) for name in value.keys() - later}


@pytest.mark.parametrize(
    ("name", "then"),
    [
        ("tfidf", "calibrate=false,rare_ngrams=true"),
        ("embedding", "calibrate=false,rare_ngrams=true,encoder.precision=float32"),
        ("blend", "kernel=gaussian,rare_ngrams=true,encoders.precision=float32"),
        ("blend,encoders=[]", "kernel=gaussian,rare_ngrams=true"),
        ("fine-tuned", "calibrate=false,precision=float32"),
        ("spacy-textcat,calibrate=true", "calibrate=false"),
        ("checkpoint", "precision=float32"),
        ("zero-shot", "precision=float32"),
        ("smollm", "precision=float32"),
    ],
)
def test_a_spec_stored_before_a_default_changed_is_the_one_with_the_former_values(
    migrated, name, then
):
    spec = detector_spec(name)
    resolved = json.loads(json.dumps(spec.resolved(TASK)))
    stored = migrated(without_later_fields(resolved))
    assert identity(spec) != identity_fields(spec, stored) == identity(f"{name},{then}")


@pytest.mark.parametrize("reference", [*OF_EACH_KIND, "llm,url=http://localhost:8000/v1"])
def test_the_migration_leaves_a_complete_spec_as_it_is(migrated, reference, monkeypatch):
    spec = with_machine_defaults(detector_spec(reference), True)
    monkeypatch.setattr(type(spec), "resources", lambda *_: {})
    stored = json.loads(json.dumps(spec.resolved(TASK)))
    assert migrated(stored) == stored


@pytest.mark.parametrize("reference", ["blend", "embedding", "checkpoint", "fine-tuned", "smollm"])
def test_the_precision_that_a_machine_chooses_counts(reference, monkeypatch):
    monkeypatch.setattr("affectbench.workspace.machine._x86_flags", lambda: {"avx2"})
    monkeypatch.setattr("affectbench.models.llm.model.is_apple_silicon", lambda: False)
    spec = detector_spec(reference)
    monkeypatch.setattr(type(spec), "resources", lambda *_: {})
    on_cpu, on_gpu = (identity(with_machine_defaults(spec, on_gpu)) for on_gpu in (False, True))
    assert "'precision': 'float32'" in str(on_cpu)
    assert str(on_cpu).replace("float32", "bfloat16") == str(on_gpu)


def test_a_local_models_answers_are_kept_apart_by_precision():
    exact, half = (
        detector_spec(f"smollm,precision={p}").identity() for p in ("float32", "bfloat16")
    )
    assert "precision" not in exact and half == exact | {"precision": "bfloat16"}


@pytest.mark.parametrize(("flags", "used"), [({"avx2"}, None), ({"avx2", "avx_vnni"}, "int8")])
def test_8_bits_are_used_only_where_they_are_faster(flags, used, monkeypatch):
    monkeypatch.setattr("affectbench.workspace.machine._x86_flags", lambda: flags)
    assert with_machine_defaults(detector_spec("checkpoint,quantize=int8"), False).quantize == used
