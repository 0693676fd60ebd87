import json
import os
import re
import shutil
import subprocess
import sys

import httpx
import psutil
import pytest
import torch

from affectbench.core.chat import Request
from affectbench.core.errors import Unavailable, UserError
from affectbench.models.llm.endpoint import connect
from affectbench.models.llm.managed import serve
from affectbench.models.llm.runners import open_backend
from affectbench.models.llm.vllm import repair_tokenizer
from affectbench.models.registry import detector_spec
from affectbench.workspace import machine
from affectbench.workspace.processes import is_alive
from helpers import wait_for


def servers_under(process):
    return [child for child in process.children(recursive=True) if child.name() == "llama-server"]


def test_the_server_is_private_and_stops_on_failure(gguf):
    spec = detector_spec(f"llm,runner=llama.cpp,model={gguf},max_model_len=512")
    with pytest.raises(KeyboardInterrupt), serve(spec) as address:
        (server,) = servers_under(psutil.Process())
        assert not server.net_connections("inet") and address.key not in " ".join(server.cmdline())
        assert address.socket.parent.stat().st_mode & 0o077 == 0
        keyless = httpx.Client(transport=httpx.HTTPTransport(uds=str(address.socket)))
        assert keyless.post(f"{address.url}/chat/completions", json={}).status_code == 401
        schema = {"type": "object", "properties": {"a": {"enum": ["xq"]}}, "required": ["a"]}
        requests = [
            Request("word " * 2000, 8, 0, 0),
            Request("Hello", 9000, 0, 0, schema | {"additionalProperties": False}),
        ]
        with connect(spec, address) as backend:
            answers = dict(
                pair for batch in backend.answers(requests, requests[1]) for pair in batch
            )
        assert answers[0].finish_reason == "too_long" and json.loads(answers[1].text) == {"a": "xq"}
        raise KeyboardInterrupt
    assert not is_alive(server)


def test_the_server_stops_when_its_flow_is_killed(gguf):
    code = f"""
from affectbench.models.registry import detector_spec
from affectbench.models.llm.runners import open_backend
with open_backend(detector_spec("llm,runner=llama.cpp,model={gguf}")):
    input("up\\n")
"""
    with subprocess.Popen(
        [sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as owner:
        assert owner.stdout.readline() == b"up\n"
        (server,) = servers_under(psutil.Process(owner.pid))
        owner.kill()
    wait_for(lambda: not is_alive(server), 30)


def test_a_server_that_cannot_start_says_so(gguf, tmp_path):
    (tmp_path / "bad.gguf").write_text("no model")
    spec = detector_spec(f"llm,runner=llama.cpp,model={tmp_path / 'bad.gguf'}")

    def message():
        with pytest.raises(UserError, match="did not start") as refusal, open_backend(spec):
            pass
        return str(refusal.value)

    # On a busy machine, llama-server may exit before its logging thread has written the cause.
    assert any(re.search(r"did not start: .*(magic|load)", message()) for _ in range(5))


@pytest.fixture
def cards(tmp_path, monkeypatch):
    """Makes the machine seem to have cards of these sizes in GiB, and a vLLM that fails to start."""

    def install(name, script):
        (tmp_path / name).write_text(f"#!/bin/sh\n{script}")
        (tmp_path / name).chmod(0o755)

    def have(*sizes):
        install("nvidia-smi", "".join(f"echo 'Card, {size * 1024} MiB'\n" for size in sizes))
        machine.gpus.cache_clear()

    install("vllm", f"echo $@ > {tmp_path}/arguments; env > {tmp_path}/environment\n{CRASH}")
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    (tmp_path / "model").mkdir()
    index = {"metadata": {"total_size": 47 * 10**9}}
    (tmp_path / "model/model.safetensors.index.json").write_text(json.dumps(index))
    yield have
    machine.gpus.cache_clear()


CRASH = """
echo 'WARNING ImportError: an optional kernel is missing'
echo 'ERROR 01-02 10:00:00 [config.py:29] Failed to import Triton kernels. Error: No module named triton'
echo '(EngineCore) ERROR Traceback (most recent call last):'
echo '(EngineCore) ERROR ValueError: Free memory on device is less than desired'
echo '(APIServer) RuntimeError: Engine core initialization failed. See root cause above.'
exit 1
"""


def test_vllm_gets_the_cards_that_hold_the_model_and_its_root_cause_is_shown(
    cards, tmp_path, monkeypatch
):
    spec = detector_spec(f"deepseek-r1-8b,model={tmp_path}/model")
    cards(24, 24)
    with pytest.raises(Unavailable, match=r"47 GB of weights, too much for 26 \+ 26 GB"):
        spec.check_machine()
    cards(40, 40, 40, 40)
    with (
        pytest.raises(UserError, match="did not start: ValueError: Free memory"),
        open_backend(spec),
    ):
        pass
    arguments = (tmp_path / "arguments").read_text()
    assert "--tensor-parallel-size 2 --reasoning-parser deepseek_r1 --uds /" in arguments
    assert "--port" not in arguments and "--host" not in arguments
    environment = (tmp_path / "environment").read_text().splitlines()
    assert {"VLLM_USE_FLASHINFER_SAMPLER=0", "GLOO_SOCKET_IFNAME=lo"} <= set(environment)
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "3")
    cards(40, 40, 40, 40)
    with pytest.raises(Unavailable, match="too much for 43 GB"):
        spec.check_machine()


def test_a_byte_level_tokenizer_under_llamas_name_keeps_its_spaces(tmp_path):
    from transformers import AutoTokenizer

    real = detector_spec("smollm-135m")
    assert 2e8 < real.weight_bytes() < 3e8 and not repair_tokenizer(real, tmp_path / "unused")
    shutil.copy(real.file("tokenizer.json"), tmp_path / "tokenizer.json")
    settings = json.loads(real.file("tokenizer_config.json").read_bytes())
    (tmp_path / "tokenizer_config.json").write_text(
        json.dumps(settings | {"tokenizer_class": "LlamaTokenizerFast"})
    )
    mended = repair_tokenizer(detector_spec(f"mistral-24b,model={tmp_path}"), tmp_path / "mended")
    tokenizer, text = AutoTokenizer.from_pretrained(mended), "Olá, tudo bem?\nSim."
    assert tokenizer.decode(tokenizer.encode(text)) == text and tokenizer.chat_template


def test_a_gated_model_names_the_token_and_the_licence(scripted):
    scripted.listing = lambda: (401, {})
    code = "from affectbench.models.registry import detector_spec as s; s('gemma-7b').fingerprint()"
    hub = os.environ | {
        "HF_ENDPOINT": scripted.url,
        "HF_HUB_DISABLE_IMPLICIT_TOKEN": "1",
        "no_proxy": "*",
    }
    said = subprocess.run(
        [sys.executable, "-c", code], env=hub, capture_output=True, text=True
    ).stderr
    assert "licence" in said.splitlines()[-1] and "HF_TOKEN" in said.splitlines()[-1]


def test_the_cache_of_a_full_context_must_fit_beside_the_weights(cards, tmp_path):
    """Gemma 7B's shape: 17 GB of weights, and 3.8 GB for 8,192 tokens."""
    index = {"metadata": {"total_size": 17 * 10**9}}
    shape = {"num_hidden_layers": 28, "num_attention_heads": 16, "head_dim": 256}
    (tmp_path / "model/model.safetensors.index.json").write_text(json.dumps(index))
    (tmp_path / "model/config.json").write_text(json.dumps(shape))
    cards(20)
    with pytest.raises(Unavailable, match=r"beside a cache of 3\.8 GB"):
        detector_spec(f"gemma-7b,model={tmp_path}/model").check_machine()
    detector_spec(f"gemma-7b,model={tmp_path}/model,max_model_len=2048").check_machine()


def test_a_card_that_torch_cannot_use_is_no_gpu(cards, monkeypatch):
    cards(24)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.raises(Unavailable, match=r"torch cannot use it.*driver"):
        detector_spec("bertimbau").check_machine()


def test_a_model_that_was_trained_in_bfloat16_is_kept_out_of_float16():
    decoder, encoder = (
        detector_spec(f"lora,model={detector_spec(n).model}")
        for n in ("smollm-135m", "minilm-small")
    )
    assert decoder._overflows_in(torch.float16)
    assert not decoder._overflows_in(torch.bfloat16) and not encoder._overflows_in(torch.float16)
