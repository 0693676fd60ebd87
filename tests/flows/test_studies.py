"""The papers' studies: their plans, and their small twins at a tiny limit."""

import pytest

from affectbench.core.study_spec import study_spec
from helpers import leaderboard, rows, value

pytestmark = pytest.mark.usefixtures("real_corpora", "spacy_pipelines")


def plan(name):
    from affectbench.tasks.planning import make_plan

    return make_plan(study_spec(name), None)


def test_a_plan_names_what_the_machine_lacks(flows, monkeypatch):
    monkeypatch.setattr("affectbench.core.machine.gpus", list)
    found = plan("portuguese-benchmark")
    assert "needs a GPU" in found.lacking["mistral-24b"]
    assert {"bertimbau", "goemotions-gemma", "deepseek-news"} <= set(found.lacking)
    assert "news-headlines.csv" in found.lacking["news-headlines-paper"]
    assert "benchmark stock-tweets-paper: emoatlas" in str(found)
    assert {step.step for step in found.steps} <= {"ingest", "benchmark", "frame"}


@pytest.mark.parametrize("name", ["portuguese-benchmark", "prompts-and-groupings"])
def test_each_large_model_has_one_turn(flows, monkeypatch, name):
    from itertools import groupby

    monkeypatch.setenv("AFFECTBENCH_LLM_URL", "http://127.0.0.1:9/v1")
    monkeypatch.setenv("OPENAI_API_KEY", "unused")
    large = {"mistral-24b", "gemma-3-27b", "deepseek-r1-8b", "gemma-7b", "llama-3-8b", "gpt-3.5"}
    steps = [
        step for step in plan(name).steps if step.step in ("translate", "synthesize", "benchmark")
    ]
    used = [getattr(step, "model", None) or step.detectors[0] for step in steps]
    turns = [model for model, _ in groupby(used) if model in large]
    assert len(turns) == len(set(turns)) == 3
    assert [step.step for step in study_spec(f"{name}-small").steps] == [
        s.step for s in study_spec(name).steps
    ]


def test_paper_a_small(flows):
    outcome = flows.study("portuguese-benchmark-small", limit=6)
    board = leaderboard("stock-tweets-paper")
    assert {"emoatlas", "smollm", "bertimbau-small"} <= set(board)
    assert not board["bertimbau-small"].names_all_emotions  # No trust and no anticipation.
    assert "news-headlines-paper" in outcome.left_out
    assert "No corpus was made" in outcome.left_out["smollm-news"]
    assert leaderboard("goemotions-smollm")["smollm"].sampled
    assert value(
        "SELECT details -> 'loss_curve' FROM trainings WHERE trained_on = 'goemotions-pt-small' AND kind = 'fine-tuned'"
    )


def test_paper_b_small(flows):
    outcome = flows.study("prompts-and-groupings-small", limit=3)
    assert not outcome.left_out
    grid = rows(
        "SELECT DISTINCT prompt, classes FROM prompt_grid WHERE llm = 'smollm-135m' AND n = 3"
    )
    assert set(grid) == {
        ("basic", 2),
        ("basic", 3),
        *((p, 6) for p in ("basic", "mask", "percent", "numeric", "inverse")),
    }
    assert (
        len(rows("SELECT * FROM family_differences WHERE corpus = 'dair-emotion-paper' AND n = 3"))
        == 4
    )
    assert (
        value("SELECT count(ours) FROM replication WHERE corpus LIKE 'dair%'") == 0
    )  # Stand-ins replicate nothing.
