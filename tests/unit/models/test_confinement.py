"""Someone else's export, and a preset with another address, reach nothing of the user's."""

import json

import pytest

from affectbench.core.corpus import DetectionTask
from affectbench.core.errors import UserError
from affectbench.core.hashing import file_digest
from affectbench.models.exports.folder import Manifest
from affectbench.models.registry import detector_spec

LLM = {"kind": "llm", "runner": "vllm", "model": "org/model"}


def export_of(folder, spec):
    (folder := folder / "shared").mkdir()
    (folder / "model").mkdir()
    for path in (folder / "model/own.jinja", folder.parent / "private"):
        path.write_text("{{ text }}")
    (folder / "link").symlink_to(folder.parent / "private")
    manifest = Manifest(
        affectbench="0.2.0",
        spec=json.loads(json.dumps(spec).replace("OUTSIDE", str(folder.parent))),
        implementation=1,
        task=DetectionTask("pt", ("joy",)),
        emotions=["joy"],
        thresholds=None,
        is_adapted=False,
        training_data=None,
    )
    (folder / "detector.json").write_text(manifest.model_dump_json())
    lines = (
        f"{file_digest(folder / name)}  {name}\n" for name in ("detector.json", "model/own.jinja")
    )
    (folder / "checksums.sha256").write_text("".join(lines))
    return str(folder)


@pytest.mark.parametrize(
    "spec",
    [
        LLM | {"template": "export://../private"},
        LLM | {"template": "export://model/../../private"},
        LLM | {"template": "export://OUTSIDE/private"},
        LLM | {"template": "export://link"},
        LLM | {"template": "OUTSIDE/private"},
        LLM | {"model": "--trust-remote-code"},
        LLM | {"runner": "llama.cpp", "model": "OUTSIDE/private"},
        {"kind": "lexicon", "lexicon": "OUTSIDE/private"},
        {"kind": "blend", "encoders": [{"model": "OUTSIDE"}]},
    ],
)
def test_an_export_names_nothing_outside_itself(tmp_path, spec):
    with pytest.raises(UserError, match="which is no part of it"):
        detector_spec(export_of(tmp_path, spec))


@pytest.mark.parametrize(
    ("field", "value"),
    [("server_arguments", ["--path", "/"]), ("add_fields", {"api_base": "https://other.invalid"})],
)
def test_an_export_steers_a_server_only_as_its_user_repeats(tmp_path, field, value):
    folder = export_of(tmp_path, LLM | {"template": "export://model/own.jinja", field: value})
    with pytest.raises(UserError, match=f"sets {field}") as refusal:
        detector_spec(folder)
    repeated = detector_spec(folder + str(refusal.value).rpartition("name: ")[2])
    assert repeated.model_dump(mode="json")[field] == value


@pytest.mark.parametrize(
    ("reference", "key"),
    [
        ("openai,model=other", "OPENAI_API_KEY"),
        ("openai,url=https://api.openai.com/v2", "OPENAI_API_KEY"),
        ("openai,url=https://other.invalid/v1", None),
        ("openai,url=http://api.openai.com/v1", None),
        ("openai,url=null", None),
        ("openai,api_key_env=OPENAI_API_KEY,url=https://other.invalid/v1", "OPENAI_API_KEY"),
        ("azure,url=https://mine.openai.azure.com/openai/v1", "AZURE_OPENAI_API_KEY"),
        ("azure,url=https://mine.openai.azure.com.other.invalid/v1", None),
    ],
)
def test_a_presets_key_goes_to_its_own_provider(tmp_path, monkeypatch, reference, key):
    for name in ("OPENAI_API_KEY", "AZURE_OPENAI_API_KEY"):
        monkeypatch.setenv(name, name)
    preset, *changes = reference.split(",")
    lines = [f"extends: {preset}", *(change.replace("=", ": ") for change in changes)]
    (tmp_path / "mine.yaml").write_text("\n".join(lines))
    for each in (reference, str(tmp_path / "mine.yaml")):
        assert detector_spec(each).key_from_environment() == key
