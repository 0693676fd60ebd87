"""The papers' studies: their plans, and the small ones on a few texts."""

import json
from itertools import product

import pytest

from affectbench.core.requests import Budget
from affectbench.runs.llm_session import LlmSession
from affectbench.runs.run import Run
from affectbench.studies.spec import study_spec
from affectbench.workspace import machine
from helpers import demo_rows, ingest_rows, leaderboard, rows, value
from scripted_server import text_in

pytestmark = pytest.mark.usefixtures("real_corpora", "spacy_pipelines")
LARGE_MODELS_OF_PAPER_A = ("mistral-24b", "gemma-3-27b", "deepseek-r1-8b")


def plan(name):
    from affectbench.tasks.planning import plan_study

    return plan_study.__wrapped__(study_spec(name), None, Run(None, LlmSession(Budget())))


@pytest.fixture
def no_gpu(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    machine.gpus.cache_clear()
    yield
    machine.gpus.cache_clear()


def test_a_plan_names_what_the_machine_lacks(flows, no_gpu):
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
    used = [step.models()[0] for step in steps]
    turns = [model for model, _ in groupby(used) if model in large]
    assert len(turns) == len(set(turns)) == 3


def test_a_detector_is_left_out_only_where_it_cannot_run(flows, tmp_path):
    corpora = [ingest_rows(flows, tmp_path, demo_rows(20), language=code) for code in ("af", "en")]
    steps = [{"step": "benchmark", "corpus": c, "detectors": ["lexicon", "tfidf"]} for c in corpora]
    (tmp_path / "study.yaml").write_text(json.dumps({"steps": steps}))
    found = plan(str(tmp_path / "study.yaml"))
    assert [step.detectors for step in found.steps] == [("tfidf",), ("lexicon", "tfidf")]
    assert list(found.lacking) == [f"lexicon on {corpora[0]}"]


def test_a_study_is_priced_without_a_key_or_a_card(flows, no_gpu, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    session = LlmSession(Budget(dry_run=True))
    flows.study("prompts-and-groupings", limit=10, session=session)
    assert session.usage.requests == 3 * 7 * 10 and session.usage.dollars > 0
    assert session.usage.unpriced_requests == 2 * 7 * 10


def test_paper_a_small_from_real_output_to_the_report(flows, gguf, tmp_path):
    """On a few texts, with the smallest models in place of the larger ones."""
    study = study_spec("portuguese-benchmark-small").model_dump(mode="json", exclude_none=True)
    for step in study["steps"]:
        if step["step"] == "translate":
            # The second translation differs by its stricter gate, which has it try again.
            similarity = 0.6 + 0.2 * ("base" in step["translation"]["name"])
            step |= {"model": "t5-small", "least_similarity": similarity}
        elif step["step"] == "synthesize":
            step |= {"topics": ["Public health"], "emotions": ["fear", "joy"], "per_cell": 1}
            step |= {"min_words": 30, "max_words": 90, "tries": 8}
        elif "limit" in step:
            step["limit"] = 4
    study["substitute"] = {"smollm-1.7b": "smollm-135m"}
    (tmp_path / "study.yaml").write_text(json.dumps(study))
    outcome = flows.study(str(tmp_path / "study.yaml"), limit=40)

    assert not outcome.left_out
    first, _, news = outcome.generated
    assert first.kept >= 30 and news.kept == 2
    assert leaderboard("goemotions-t5-small")["bertimbau-small"].leaked_texts > 0
    assert {"tfidf-translated", "bertimbau-small"} <= set(leaderboard("brighter-deu"))
    compared = "SELECT count(DISTINCT detector) FROM translation_comparisons WHERE corpus_a = :c"
    assert value(compared, c="goemotions-t5-small") == 2
    printed = rows("SELECT DISTINCT detector FROM fingerprints WHERE corpus = 'smollm-news'")
    assert {"smollm-135m", "emoatlas", "bertimbau-small"} <= {each for (each,) in printed}
    page = outcome.report.read_text()
    assert all(name in page for name in ("goemotions-t5-base", "smollm-news", "vacina"))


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


def test_paper_b_small(flows, tmp_path):
    """On a few texts, with smaller models in place of the larger ones."""
    substitute = {"distilbert": "minilm-small", "smollm-1.7b": "smollm-135m"}
    substitute["smollm-360m"] = "smollm-135m,label_scoring=false,max_tokens=8,name=writing"
    fields = {"extends": "prompts-and-groupings-small", "substitute": substitute}
    (tmp_path / "study.yaml").write_text(json.dumps(fields))
    assert not flows.study(str(tmp_path / "study.yaml"), limit=3).left_out
    grid = rows("SELECT DISTINCT prompt, classes FROM prompt_grid WHERE llm = 'writing' AND n = 3")
    assert set(grid) == set(product(("basic", "mask", "percent", "numeric", "inverse"), (6, 3, 2)))
    assert rows("SELECT * FROM family_differences WHERE corpus = 'dair-emotion-paper' AND n = 3")
    # Stand-ins replicate no published figure.
    assert value("SELECT count(ours) FROM replication WHERE corpus LIKE 'dair%'") == 0
