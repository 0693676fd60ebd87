"""The papers' studies: their plans, and their small twins at a tiny limit."""

import json

import pytest

from affectbench.core.llm_specs import Budget
from affectbench.jobs.runs import Run
from affectbench.jobs.sessions import Session
from affectbench.runtime.spec_files import study_spec
from helpers import demo_rows, leaderboard, rows, value
from scripted_server import text_in

pytestmark = pytest.mark.usefixtures("real_corpora", "spacy_pipelines")
LARGE_MODELS_OF_PAPER_A = ("mistral-24b", "gemma-3-27b", "deepseek-r1-8b")


def plan(name):
    from affectbench.tasks.planning import plan_study

    return plan_study.__wrapped__(study_spec(name), None, Run(None, Session(Budget())))


def test_a_plan_names_what_the_machine_lacks(flows, monkeypatch):
    monkeypatch.setattr("affectbench.runtime.machine.gpus", list)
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
    large = {*LARGE_MODELS_OF_PAPER_A, "gemma-7b", "llama-3-8b", "gpt-3.5"}
    steps = [
        step for step in plan(name).steps if step.step in ("translate", "synthesize", "benchmark")
    ]
    used = [getattr(step, "model", None) or step.detectors[0] for step in steps]
    turns = [model for model, _ in groupby(used) if model in large]
    assert len(turns) == len(set(turns)) == 3
    assert [step.step for step in study_spec(f"{name}-small").steps] == [
        s.step for s in study_spec(name).steps
    ]


def test_paper_a_small(flows, tmp_path):
    """With short answers from the smallest model, for time. The gates then leave next to nothing."""
    brief = "smollm-135m,max_tokens=12,concurrency=8,name=brief"
    substitute = study_spec("portuguese-benchmark-small").substitute
    substitute |= dict.fromkeys(LARGE_MODELS_OF_PAPER_A, brief)
    fields = {"extends": "portuguese-benchmark-small", "substitute": substitute}
    (tmp_path / "study.yaml").write_text(json.dumps(fields))
    outcome = flows.study(str(tmp_path / "study.yaml"), limit=2)
    assert {"emoatlas", "brief"} <= set(leaderboard("stock-tweets-paper"))
    assert "news-headlines-paper" in outcome.left_out
    assert "No corpus was made" in outcome.left_out["smollm-news"]
    for translation in ("goemotions-smollm", "goemotions-smollm-135m", "goemotions-pt-small"):
        assert value("SELECT count(*) FROM rejections WHERE corpus = :c", c=translation)
    assert outcome.report.exists()


def test_paper_a_with_a_model_that_writes_portuguese(flows, scripted, tmp_path):
    """Every step has input here. The texts do not mean what their sources do, so that gate is off."""
    sentences = [row["text"] for row in demo_rows() if row["text"].isprintable()]
    stories = iter(text for text in sentences if 14 < len(text.split()) < 25)

    def script(body):
        if "translation" in json.dumps(body.get("response_format")):
            alike = sorted(sentences, key=lambda text: abs(len(text) - len(text_in(body))))
            return json.dumps({"translation": alike[body["seed"] % 20]})
        is_story = "Notícia final" in body["messages"][0]["content"]
        return f"Notícia final: {next(stories)}" if is_story else "joy, fear"

    scripted.script, llm = script, f"{scripted.detector},concurrency=1"
    study = study_spec("portuguese-benchmark").model_dump(mode="json", exclude_none=True)
    study["steps"] = [step for step in study["steps"] if step["step"] != "frame"]
    for step in study["steps"]:
        step |= {
            "translate": {"least_similarity": 0, "seed": len(step.get("name", ""))},
            "synthesize": {"min_words": 12, "max_words": 25},
        }.get(step["step"], {})
    study["substitute"] = dict.fromkeys(LARGE_MODELS_OF_PAPER_A, llm) | {
        "bertimbau": "bertimbau-small,trained_on=goemotions-pt,epochs=1,name=encoder"
    }
    (tmp_path / "study.yaml").write_text(json.dumps(study))

    outcome = flows.study(str(tmp_path / "study.yaml"), limit=40)
    assert list(outcome.left_out) == ["news-headlines-paper"]
    for corpus in ("stock-tweets-paper", "goemotions-gemma", "goemotions-mistral", "deepseek-news"):
        assert {"scripted", "emoatlas", "encoder"} <= set(leaderboard(corpus))
    assert not leaderboard("deepseek-news")["encoder"].names_all_emotions  # No trust, for one.
    assert leaderboard("goemotions-gemma")["encoder"].leaked_texts > 0
    compared = "SELECT count(DISTINCT detector) FROM translation_comparisons WHERE corpus_a = :c"
    assert value(compared, c="goemotions-gemma") == 3
    assert value("SELECT count(*) FROM fingerprints WHERE corpus = 'deepseek-news'")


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
