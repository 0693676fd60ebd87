"""The steps of `make bench ARGS=interfaces`. Nothing is timed here."""

import inspect
from types import SimpleNamespace

from interface_steps import COOKBOOK, LEFT_OUT, STEPS, Step, choose_steps
from interface_trial import Limit
from interfaces import Failure, run_steps
from typer.main import get_command

import affectbench
from affectbench.api.predictor import Predictor
from affectbench.cli.main import app


def commands(group, prefix=""):
    for name, command in group.commands.items():
        is_group = hasattr(command, "commands")
        yield from commands(command, f"{name} ") if is_group else [prefix + name]


def test_every_command_and_function_is_timed_or_left_out_with_a_reason():
    functions = [n for n in affectbench.__all__ if not inspect.isclass(getattr(affectbench, n))]
    offered = {
        *commands(get_command(app)),
        *(f"affectbench.{name}" for name in functions),
        *(f"Predictor.{name}" for name in vars(Predictor) if not name.startswith("_")),
    }
    timed = {step.interface for step in STEPS}
    assert offered - timed == LEFT_OUT.keys() and all(LEFT_OUT.values())
    assert timed <= offered


def test_every_query_of_the_cookbook_is_a_step():
    assert (
        sum(step.interface == "sql" for step in STEPS) == COOKBOOK.read_text().count("```sql") > 0
    )


def test_a_step_has_its_own_name_and_comes_after_all_that_it_needs():
    names = [step.name for step in STEPS]
    assert len(set(names)) == len(names)
    for at, step in enumerate(STEPS):
        assert set(step.needs) <= set(names[:at]), step.name
    chosen = [step.name for step in choose_steps(["measure"])]
    assert chosen == ["ingest", "sample", "add-labels", "measure"]


def test_a_failure_stops_only_the_steps_that_need_it():
    steps = [
        Step("broken", "", lambda _: 1 / 0, Limit.START),
        Step("dependent", "", lambda _: 1.0, Limit.START, ("broken",)),
        Step("other", "", lambda _: 1.0, Limit.START),
    ]
    rows = run_steps(steps, SimpleNamespace(limit=lambda _: 0.5), "some")
    assert [isinstance(row, Failure) for row in rows] == [True, True, False]
