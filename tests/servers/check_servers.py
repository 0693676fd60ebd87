"""The real servers of vLLM and Ollama, on a CPU. `make test-servers` installs them and runs this.

It proves our arguments, requests and handling of faults. It proves nothing about CUDA.
"""

import json
import os
import shutil
import socket
import subprocess

import httpx
import psutil
import pytest

from affectbench.core.chat import Outage, Request
from affectbench.core.errors import UserError
from affectbench.generation.request import Translation
from affectbench.generation.result import NothingAccepted
from affectbench.models.llm.gguf_files import gguf_file
from affectbench.models.llm.runners import open_backend
from affectbench.models.registry import detector_spec
from affectbench.runs.llm_session import llm_session
from affectbench.workspace.processes import is_alive
from helpers import ingest_rows, rows, unique, wait_for

VLLM = "smollm-135m,runner=vllm,label_scoring=false,retries=1,name=served"
TEXTS = [
    {"text": text, "label": label}
    for text, label in (
        ("I am so happy to see you again", "joy"),
        ("What a wonderful morning this is", "joy"),
        ("I am scared of the dark cellar", "fear"),
        ("That noise outside terrifies me", "fear"),
    )
]


def servers():
    children = psutil.Process().children(recursive=True)
    return [
        each for each in children if is_alive(each) and "vllm" in " ".join(each.cmdline()).lower()
    ]


def statuses(corpus):
    sql = "SELECT DISTINCT text, status FROM predictions JOIN corpus_texts USING (corpus, item_id) WHERE corpus = :c AND detector = 'served'"
    return dict(map(tuple, rows(sql, c=corpus)))


def test_vllm_detects_translates_and_marks_a_text_past_its_context(flows, tmp_path):
    long = {"text": "fear of one more word, " * 2500, "label": "fear"}
    corpus = ingest_rows(flows, tmp_path, [*TEXTS, long], language="en")
    short = ingest_rows(flows, tmp_path, TEXTS, language="en")
    with llm_session() as session:
        flows.benchmark(corpus, [VLLM], session=session)
        started = {each.pid for each in servers()}
        translation = Translation(corpus=short, model=VLLM, to="de", name=unique(), tries=1)
        try:
            accepted = flows.translate(translation, session=session).kept
        except NothingAccepted:  # So small a model hardly knows German.
            accepted = 0
        assert {each.pid for each in servers()} == started != set()
    assert not servers()
    assert statuses(corpus) == {row["text"]: "ok" for row in TEXTS} | {
        long["text"].strip(): "too_long"
    }
    reasons = [
        r.reason
        for r in rows("SELECT reason FROM rejections WHERE corpus = :c", c=translation.name)
    ]
    assert len(reasons) + accepted == len(TEXTS) and not {"malformed", "failed", "refused"} & {
        *reasons
    }


def test_a_failed_start_of_vllm_shows_its_cause():
    spec = detector_spec(f"{VLLM},max_model_len=100000")
    with pytest.raises(UserError, match=r"did not start: .*100000.*\nSee "), open_backend(spec):
        pass


def test_a_model_with_a_short_context_starts_and_a_killed_engine_is_named(tmp_path):
    folder = detector_spec(VLLM).file("model.safetensors").parent
    shutil.copytree(folder, tmp_path / "model")
    config = json.loads((folder / "config.json").read_text()) | {"max_position_embeddings": 2048}
    (tmp_path / "model/config.json").write_text(json.dumps(config))
    request = Request("Say hello.", 4, 0, 0)
    with open_backend(detector_spec(f"{VLLM},model={tmp_path / 'model'}")) as backend:
        ((_, answer),) = next(backend.answers([request], request))
        assert answer.text
        for engine in (
            each for each in servers() if "enginecore" in " ".join(each.cmdline()).lower()
        ):
            engine.kill()
        with pytest.raises(
            Outage, match=r"stopped while it served .*(died|Dead).*\nSee .*vllm-\w+\.log"
        ):
            list(backend.answers([request], request))


@pytest.fixture
def ollama(tmp_path):
    """Its address, with our GGUF file as the model `smollm`."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        host = f"127.0.0.1:{free.getsockname()[1]}"
    environment = os.environ | {"HOME": str(tmp_path), "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    (tmp_path / "Modelfile").write_text(f"FROM {gguf_file(detector_spec('smollm-135m'))}")

    def is_up():
        try:
            return httpx.get(f"http://{host}", trust_env=False).is_success
        except httpx.TransportError:
            return False

    with subprocess.Popen(
        ["ollama", "serve"], env=environment, stderr=subprocess.DEVNULL
    ) as server:
        try:
            wait_for(is_up, 60)
            subprocess.run(
                ["ollama", "create", "smollm"], env=environment, cwd=tmp_path, check=True
            )
            yield f"http://{host}/v1"
        finally:
            server.terminate()


def test_ollama_detects_with_a_schema(flows, tmp_path, ollama):
    corpus = ingest_rows(flows, tmp_path, TEXTS, language="en")
    flows.benchmark(corpus, [f"ollama,model=smollm,url={ollama},output=schema,name=served"])
    assert list(statuses(corpus).values()) == ["ok"] * len(TEXTS)
