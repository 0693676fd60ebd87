import signal
import subprocess
import sys

from affectbench.deployments.server import PrefectServer
from affectbench.workspace.settings import Settings

USER = """
from affectbench.deployments import server
from affectbench.workspace.processes import Daemon
Daemon.process = server.PrefectServer._wait_until_healthy = lambda self: "running"
server.connect()
input("connected\\n")
"""


def test_a_suspended_command_keeps_the_server_and_a_dead_one_does_not(workspace):
    server, pipes = (
        PrefectServer(Settings(home=workspace.home)),
        dict.fromkeys(["stdin", "stdout"], subprocess.PIPE),
    )
    with subprocess.Popen([sys.executable, "-c", USER], env=workspace.environment, **pipes) as user:
        try:
            assert user.stdout.readline() == b"connected\n"
            user.send_signal(signal.SIGSTOP)
            assert server.is_in_use()
        finally:
            user.kill()
    assert not server.is_in_use()
