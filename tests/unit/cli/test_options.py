"""A request's options reach every interface, and messages name them as each interface does."""

import ast
import inspect
import json
import re
from functools import partial

import pytest
from typer.main import get_command

from affectbench.annotation.request import AddLabelsRequest, SampleRequest
from affectbench.benchmarking.request import BenchmarkRequest
from affectbench.cli.main import app
from affectbench.cli.parameters import spell_for_command
from affectbench.core.errors import UserError
from affectbench.core.flow_registry import FLOWS, USER_FLOWS, flow_with_option
from affectbench.core.options import as_keyword, as_yaml, flags_for, option, options_spelled
from affectbench.core.specs import validate_spec
from affectbench.corpora.request import IngestRequest
from affectbench.studies.plan import Plan
from affectbench.studies.request import StudyRequest
from affectbench.studies.spec import StudySpec
from affectbench.studies.steps import step_model
from helpers import FOLDERS, REPOSITORY

RELEASED = json.loads((REPOSITORY / "tests/cases/released-interfaces.json").read_text())
SOURCE = {
    path.relative_to(REPOSITORY).as_posix(): ast.parse(path.read_bytes())
    for folder in FOLDERS
    for path in (REPOSITORY / folder).rglob("*.py")
}


def command(name):
    return get_command(app).get_command(None, name)


def flags_of(name):
    return {flag for each in command(name).params for flag in each.opts + each.secondary_opts}


@pytest.mark.parametrize("name", RELEASED["flags"])
def test_a_command_keeps_its_released_flags(name):
    assert set(RELEASED["flags"][name]) <= flags_of(name)


@pytest.mark.parametrize("name", RELEASED["parameters"])
def test_a_flow_keeps_its_released_parameters_in_their_order(name):
    from affectbench import flows

    released = [each for each in RELEASED["parameters"][name] if each != "session"]
    parameters = inspect.signature(getattr(flows, name).fn).parameters
    assert list(parameters)[: len(released)] == released
    assert parameters["session"].kind == inspect.Parameter.KEYWORD_ONLY  # Only our code gives it.


@pytest.mark.parametrize("name", RELEASED["steps"])
def test_a_step_keeps_its_released_fields(name):
    model = step_model(name)
    assert set(RELEASED["steps"][name]) <= {*model.options(), *model.model_fields}


@pytest.mark.parametrize("name", USER_FLOWS)
def test_every_option_has_help(name):
    options = FLOWS[name].request_model().options()
    assert [key for key, each in options.items() if not each.help] == []


def test_flat_and_nested_options_make_the_same_request():
    flat = {"corpus": "c", "detectors": "lexicon", "prompts": "basic", "dollars": 2}
    nested = {"variants": {"prompts": ["basic"]}, "budget": {"dollars": 2}}
    assert BenchmarkRequest.from_options(flat) == BenchmarkRequest(
        corpus="c", detectors=["lexicon"], **nested
    )
    sheet = AddLabelsRequest.from_options({"file": "a.csv", "corpus": "c", "delimiter": "tab"})
    assert (sheet.file.path, sheet.file.delimiter, sheet.layout) == ("a.csv", "\t", None)


def test_a_fault_names_its_option_as_the_interface_spells_it():
    options = {"corpus": "c", "size": 5, "output": "s.csv", "purpose": "fun", "tokens": 0}
    with pytest.raises(UserError, match=r"^--for: it must be .* --token-budget: it must be"):
        SampleRequest.from_options(options)
    with options_spelled(as_keyword), pytest.raises(UserError, match=r"^purpose: .* tokens: it"):
        SampleRequest.from_options(options)
    with pytest.raises(UserError, match="Did you mean 'overlap'"):
        SampleRequest.from_options({"overlapp": 1})
    with pytest.raises(UserError, match=r"^budget.dolars: no such setting. Did you mean 'dollars'"):
        BenchmarkRequest.from_options({"corpus": "c", "budget": {"dolars": 5}})


def test_a_flow_names_a_parameter_that_it_lacks():
    from affectbench import flows

    with pytest.raises(UserError, match="no parameter detecter\\. Did you mean 'detector'"):
        flows.measure("c", detecter="lexicon")


def test_each_interface_spells_an_option_in_its_own_way():
    from affectbench.runs.flow_decorator import as_form_field

    expected = {
        partial(spell_for_command, FLOWS["ingest"]): "--blanks absent",
        partial(spell_for_command, FLOWS["measure"]): "`affectbench ingest --blanks absent`",
        partial(as_form_field, IngestRequest): '"more.blanks" = absent',
        partial(as_form_field, AddLabelsRequest): '"layout.blanks" = absent',
        partial(as_form_field, SampleRequest): '"more.blanks" = absent (in the form of ingest)',
        as_keyword: "blanks='absent'",
        as_yaml: "`blanks: absent`",
    }
    for spelling, words in expected.items():
        with options_spelled(spelling):
            assert option("blanks", "absent") == words
    assert spell_for_command(FLOWS["distill"], "corpus", None) == "--on"
    assert spell_for_command(FLOWS["benchmark"], "detector", None) == "--detector"
    assert option("undo_corrections", False) == "--keep-corrections"


def test_messages_name_only_options_that_exist():
    named = {
        node.args[0].value
        for tree in SOURCE.values()
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "option"
        if isinstance(node.args[0], ast.Constant)
    }
    assert len(named) > 30
    assert [name for name in named if not flow_with_option(name)] == []


def messages():
    """Every string of the source outside cli/, without docstrings."""
    for place, tree in SOURCE.items():
        seen = {id(node.value) for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        for node in [] if place.startswith("cli/") else ast.walk(tree):
            if id(node) not in seen and isinstance(node, ast.JoinedStr | ast.Constant):
                pieces = getattr(node, "values", [node])
                seen |= set(map(id, pieces))
                parts = (str(p.value) if isinstance(p, ast.Constant) else "X" for p in pieces)
                yield place, "".join(parts)


def test_no_message_spells_a_flows_flag_except_in_a_whole_command_that_has_it():
    ours = {flags_for(name)[0] for e in USER_FLOWS.values() for name in e.request_model().options()}
    ours -= {"--replace"}  # `upload`, which is no flow, has it too.
    whole_command = re.compile(r"affectbench ([a-z-]+)([^`\n]*)")
    flag = re.compile(r"(?<= )--[a-z][a-z-]*")
    faults = []
    for place, message in messages():
        rest = re.sub(r"`[^`]*`", "", whole_command.sub("", message))
        faults += [(place, each) for each in flag.findall(rest) if each in ours]
        for name, words in whole_command.findall(message):
            if name in USER_FLOWS:
                faults += [(place, each) for each in set(flag.findall(words)) - flags_of(name)]
    assert faults == []


def study_of(*steps):
    return validate_spec(StudySpec, {"name": "mine", "steps": steps}, "mine")


def test_a_plan_survives_its_trip_to_the_gpu_pool():
    plan = Plan(
        steps=study_of(
            {"step": "translate", "corpus": "c", "to": "de", "model": "nllb", "limit": 5},
            {"step": "benchmark", "corpus": "c", "detectors": ["a"], "prompts": ["basic"]},
            {"step": "sample", "corpus": "c", "size": 9, "output": "s.csv", "for": "review"},
            {"step": "add-labels", "corpus": "c", "sheet": "s.csv", "blanks": "absent"},
            {"step": "measure", "corpus": "c", "by": "date:week"},
        ).steps
    )
    assert Plan.model_validate_json(plan.model_dump_json()).model_dump() == plan.model_dump()
    translate, benchmark, sample, add_labels, measure = (s.flow_calls(7)[0] for s in plan.steps)
    assert (translate["limit"], benchmark["limit"], "limit" in measure) == (5, 7, False)
    assert benchmark["skip_unavailable"] and sample["only_new"] and add_labels["only_new"]
    assert (sample["purpose"], add_labels["file"]) == ("review", "s.csv")
    assert measure["by"] == ("date:week",)


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"step": "mesure"}, "Did you mean 'measure'"),
        ({"step": "measure", "corpus": "c", "dollars": 1}, "belongs to the whole study"),
        (
            {"step": "measure", "corpus": "c", "bye": "x"},
            r"measure step, bye: no such setting. Did you mean 'by'\?$",
        ),
        (
            {"step": "sample", "corpus": "c", "size": 1, "output": "s.csv", "for": "x"},
            " for: it must be .*'overlap'$",
        ),
        ({"step": "translate", "to": "pt"}, "corpus"),
    ],
)
def test_a_faulty_step_is_named(step, message):
    with pytest.raises(UserError, match=message):
        study_of(step)


def test_a_runs_limits_override_the_studys_one_by_one(tmp_path):
    path = tmp_path / "mine.yaml"
    path.write_text("{budget: {dollars: 3, tokens: 50}, steps: [{step: ingest, corpus: demo}]}")
    budget = StudyRequest.from_options({"study": str(path), "tokens": 7}).llm_budget()
    assert (budget.dollars, budget.tokens) == (3, 7)
