"""Idle threads sleep soon, so that two runs can share the cores."""

import os
import subprocess
import sys

import pytest

from affectbench.workspace.machine import limit_thread_spinning


@pytest.mark.skipif(sys.platform != "linux", reason="Only there does torch use GNU OpenMP.")
def test_the_limit_is_set_before_torch_reads_it():
    environment = {name: value for name, value in os.environ.items() if "OMP_" not in name}
    result = subprocess.run(
        [sys.executable, "-c", "from affectbench import load; import torch"],
        env=environment | {"OMP_DISPLAY_ENV": "verbose"},
        capture_output=True,
        text=True,
    )
    assert "GOMP_SPINCOUNT = '1000'" in result.stderr and "300000" not in result.stderr


@pytest.mark.parametrize("chosen", [{"OMP_WAIT_POLICY": "active"}, {"GOMP_SPINCOUNT": "5"}])
def test_a_users_own_setting_stays(monkeypatch, chosen):
    with monkeypatch.context() as patched:
        patched.setattr(os, "environ", environment := dict(chosen))
        limit_thread_spinning()
    assert environment == chosen
