import subprocess
import sys

import httpx
import psutil
import pytest

from affectbench.core.chat import Request
from affectbench.core.errors import UserError
from affectbench.core.processes import is_alive
from affectbench.models.llm.endpoint import connected
from affectbench.models.llm.managed import served, server_command
from affectbench.models.registry import detector_spec
from helpers import wait_for


def servers_under(process):
    return [child for child in process.children(recursive=True) if child.name() == "llama-server"]


def test_the_server_is_private_and_stops_on_failure(gguf):
    spec = detector_spec(f"llm,runner=llama.cpp,model={gguf},max_model_len=512")
    with pytest.raises(KeyboardInterrupt), served(spec) as (url, key):
        (server,) = servers_under(psutil.Process())
        assert {c.laddr.ip for c in server.net_connections()} == {"127.0.0.1"}
        assert key not in " ".join(server.cmdline())
        assert httpx.post(f"{url}/chat/completions", json={}).status_code == 401
        with connected(spec, url, key) as backend:
            (((_, answer),),) = backend.answers([Request("word " * 2000, 8, 0, 0)])
        assert answer.finish_reason == "too_long"
        # llama.cpp itself would answer to any name.
        with (
            pytest.raises(UserError, match="does not serve"),
            connected(detector_spec("mistral-24b"), url, key),
        ):
            pass
        raise KeyboardInterrupt
    assert not is_alive(server)


def test_the_server_stops_when_its_flow_is_killed(gguf):
    code = f"""
from affectbench.models.registry import detector_spec
with detector_spec("llm,runner=llama.cpp,model={gguf}").open():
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
    with pytest.raises(UserError, match="did not start"), spec.open():
        pass


def test_the_vllm_command_pins_the_revision_and_stays_on_loopback():
    spec = detector_spec(f"deepseek-r1-8b,revision={'a' * 40}")
    command = " ".join(server_command(spec, "vllm", 8123))
    assert command.startswith(f"vllm serve {spec.model} ")
    assert command.endswith(
        f"--revision {'a' * 40} --reasoning-parser deepseek_r1 --host 127.0.0.1 --port 8123"
    )
