"""A run whose worker stopped after taking it."""

from datetime import timedelta

from prefect import get_client
from prefect.states import Pending

from affectbench.runs import recovery


def test_a_run_that_never_began_is_marked_as_crashed_but_not_at_once(flows, monkeypatch):
    with get_client(sync_client=True) as client:
        run = client.create_flow_run(flows.measure, state=Pending())
        recovery.recover_dead_runs()
        assert client.read_flow_run(run.id).state.is_pending()
        monkeypatch.setattr(recovery, "_TIME_TO_START", timedelta(0))
        recovery.recover_dead_runs()
        assert client.read_flow_run(run.id).state.is_crashed()
