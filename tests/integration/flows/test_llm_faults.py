"""Outages, bad answers, keys and budgets."""

import json
import time
from collections import Counter

import polars as pl
import pytest

from affectbench.core.errors import UserError
from affectbench.core.requests import Budget
from affectbench.detection.request import Variants
from affectbench.models.llm.detector import LlmSpec
from affectbench.runs.llm_session import llm_session
from helpers import in_the_warehouse, ingest_rows, leaderboard, rows, unique, value, write_csv
from scripted_server import ScriptedServer, reply, text_in

TEXTS = [f"text {word}" for word in "abcdefghijkl"]


@pytest.fixture(scope="module")
def corpus(flows, tmp_path_factory):
    records = [{"text": text, "label": ["joy", "fear"][n % 2]} for n, text in enumerate(TEXTS)]
    return ingest_rows(flows, tmp_path_factory.mktemp("corpus"), records, language="en")


def published(server):
    sql = "SELECT 1 FROM evaluations WHERE spec ->> 'model' = :m AND status = 'published'"
    return rows(sql, m=server.model)


def statuses(server):
    sql = "SELECT status FROM llm_answers WHERE model = :m AND is_current ORDER BY item_id::int"
    return [row.status for row in rows(sql, m=server.model)]


def asked(server):
    return Counter(map(text_in, server.requests))


def test_passing_faults_are_retried_and_bad_answers_keep_their_rows(
    flows, corpus, scripted, monkeypatch
):
    once = {
        "text a": lambda: (429, {}),
        "text b": lambda: (500, {}),
        "text c": lambda: time.sleep(3),
        "text d": lambda: None,
        "text e": lambda: reply("joy", "abort"),
    }
    always = {
        "text f": reply("<think>It must be fear", "length"),
        "text g": (
            400,
            {"error": {"message": "This model's maximum context length is 8192 tokens."}},
        ),
        "text h": "fe\0ar\nThat is all \ud83d",
        "text i": "who knows",
    }
    scripted.script = lambda b: (
        once.pop(text_in(b))() if text_in(b) in once else always.get(text_in(b), "joy")
    )
    scripted.delay = 0.1
    flows.benchmark(corpus, [f"{scripted.detector},timeout=2,concurrency=4"])
    entry = leaderboard(corpus)["scripted"]
    assert (entry.n, entry.coverage, entry.accuracy) == (12, 9 / 12, 5 / 12)
    assert asked(scripted) == {text: 1 + (text < "text f") for text in TEXTS}
    found = rows(
        "SELECT status, nul_bytes_removed FROM llm_answers WHERE model = :m AND item_id IN ('6', '7', '8', '9') ORDER BY item_id",
        m=scripted.model,
    )
    assert found == [("cut_off", 0), ("too_long", 0), ("ok", 1), ("unreadable", 0)]
    assert 1 < scripted.most_in_flight <= 5  # The one that hung is still there.

    scripted.requests.clear()
    monkeypatch.setattr(LlmSpec, "implementation", 99)  # A better parser costs no inference.
    flows.benchmark(corpus, [scripted.detector])
    again = leaderboard(corpus)["scripted"]
    assert again.evaluation_id != entry.evaluation_id and asked(scripted) == {"text g": 1}
    assert again.texts_per_second == pytest.approx(entry.texts_per_second)


def test_an_outage_is_not_an_answer_and_nothing_is_asked_twice(flows, corpus, scripted):
    detector = f"{scripted.detector},retries=1,concurrency=3"
    scripted.script = lambda body: "joy" if len(scripted.requests) <= 5 else (503, {})
    with pytest.raises(UserError, match="is failing"):
        flows.benchmark(corpus, [detector])
    assert not published(scripted)
    stored = value("SELECT count(*) FROM store.answers WHERE model = :m", m=scripted.model)
    assert 3 <= stored <= 5

    scripted.requests, scripted.script = [], lambda body: "joy"
    flows.benchmark(corpus, [detector])
    assert len(scripted.requests) == 12 - stored
    assert leaderboard(corpus)["scripted"].coverage == 1


def test_a_key_goes_only_to_its_server_and_is_never_stored(flows, corpus, scripted, monkeypatch):
    from prefect.blocks.system import Secret

    scripted.key = unique("sk")
    monkeypatch.setenv("AFFECTBENCH_LLM_API_KEY", "sk-wrong")
    monkeypatch.setenv("AFFECTBENCH_LLM_URL", f"{scripted.url}/")
    with pytest.raises(UserError, match="refused the key") as error:
        flows.benchmark(corpus, [scripted.detector])
    assert "sk-wrong" not in str(error.value)
    monkeypatch.setenv("AFFECTBENCH_LLM_API_KEY", scripted.key)
    for general in ("", f"{scripted.url}/other"):
        monkeypatch.setenv("AFFECTBENCH_LLM_URL", general)
        with pytest.raises(UserError, match="goes only to AFFECTBENCH_LLM_URL"):
            flows.benchmark(corpus, [scripted.detector])
    assert scripted.key not in str(scripted.headers)

    Secret(value=scripted.key).save("my-key", overwrite=True)
    flows.benchmark(corpus, [f"{scripted.detector},api_key_secret=my-key"])
    for table in ("runs", "detectors", "evaluations", "answers"):
        assert (
            value(
                f"SELECT count(*) FROM store.{table} AS t WHERE t::text ~ :k",
                k=f"{scripted.key}|sk-wrong",
            )
            == 0
        )


def test_a_dry_run_counts_and_a_budget_stops_resumably(flows, corpus, scripted):
    detector = f"{scripted.detector},input_price=1000,output_price=2000,max_tokens=10,output=text,name=priced"

    def still_to_do():
        with llm_session(Budget(dry_run=True)) as session:
            flows.benchmark(corpus, [detector], session=session)
        return session.usage.requests

    assert (still_to_do(), scripted.requests) == (12, [])
    with pytest.raises(UserError, match="budget is spent"):
        flows.benchmark(corpus, [detector], budget=Budget(dollars=0.65))
    (run,) = rows("SELECT * FROM runs ORDER BY started_at DESC LIMIT 1")
    assert (run.requests, run.prompt_tokens, run.dollars) == (4, 400, pytest.approx(0.48))
    assert still_to_do() == 8 and "priced" not in leaderboard(corpus)
    flows.benchmark(corpus, [detector])
    assert set(asked(scripted).values()) == {1}
    assert leaderboard(corpus)["priced"].dollars_per_1000_texts == pytest.approx(120)


def test_temperatures_and_replicates_share_no_answer(flows, corpus, scripted):
    detectors = [scripted.detector, f"{scripted.detector},temperature=0.7,name=warm"]
    flows.benchmark(corpus, detectors, limit=2, variants=Variants(replicates=2))
    seeds = {request.get("seed") for request in scripted.requests}
    assert (len(scripted.requests), len(seeds - {None})) == (8, 4)


def test_function_calling(flows, corpus, scripted):
    call = {"function": {"name": "answer", "arguments": '{"answer": "fear"}'}}
    message = {"content": None, "tool_calls": [call]}
    scripted.script = lambda body: (
        200,
        {"choices": [{"finish_reason": "tool_calls", "message": message}]},
    )
    flows.benchmark(corpus, [f"{scripted.detector},output=function,name=calls"])
    assert scripted.requests[0]["tools"][0]["function"]["parameters"]["properties"]["answer"][
        "enum"
    ] == ["fear", "joy"]
    assert leaderboard(corpus)["calls"].coverage == 1


def test_few_shot_examples_come_from_the_training_split(flows, tmp_path, scripted):
    splits = ["train"] * 4 + ["dev"] * 4 + ["test"] * 4
    records = [
        {"text": t, "label": ["joy", "fear"][n % 2], "split": splits[n]}
        for n, t in enumerate(TEXTS)
    ]
    flows.benchmark(ingest_rows(flows, tmp_path, records), [f"{scripted.detector},shots=4"])
    assert set(asked(scripted)) == set(TEXTS[8:])
    for body in scripted.requests:
        prompt = body["messages"][0]["content"]
        assert {text for text in TEXTS if text in prompt} == {*TEXTS[:4], text_in(body)}
        assert '"""text b"""\nAnswer: {"answer": "fear"}' in prompt


def test_cost_follows_the_price_and_an_unknown_one_is_not_free(flows, corpus, scripted):
    answers = "SELECT sum(dollars) FROM llm_answers WHERE model = :m"
    for prices, dollars in [
        (",input_price=1000", None),
        (",input_price=1000,output_price=2000", 0.12),
        (",input_price=10,output_price=20", 0.0012),
        (",input_price=0,output_price=0", 0),
        ("", None),
    ]:
        flows.benchmark(corpus, [scripted.detector + prices])
        found = (
            leaderboard(corpus)["scripted"].dollars_per_1000_texts,
            value(answers, m=scripted.model),
        )
        assert found == pytest.approx((dollars and 1000 * dollars, dollars and 12 * dollars))
    assert len(scripted.requests) == 12


def test_mostly_unreadable_answers_are_rejected_and_can_be_read(flows, corpus, scripted):
    scripted.script = lambda body: "joy" if text_in(body) < "text f" else "who knows"
    detector = f"{scripted.detector},name=mumbling"
    with pytest.raises(
        UserError, match=r"50% of the 12 texts have a readable answer \(7 have none"
    ):
        flows.benchmark(corpus, [detector])
    assert "mumbling" not in leaderboard(corpus)
    assert value("SELECT count(*) FROM llm_answers WHERE detector = 'mumbling'") == 12
    flows.benchmark(corpus, [detector], least_coverage=0)
    entry = leaderboard(corpus)["mumbling"]
    assert (entry.coverage, entry.rank) == (5 / 12, None)


def test_texts_that_are_always_refused_keep_their_rows_and_the_run_ends(flows, corpus, scripted):
    usage = {"usage": {"prompt_tokens": "100", "completion_tokens": "10"}}
    always = {
        "text a": (400, {"error": {"code": "invalid_prompt"}}),
        "text b": (403, {"error": {"code": 403, "message": "Your input was flagged"}}),
        "text c": (200, {"choices": [{"finish_reason": "content_filter: PROHIBITED"}]} | usage),
        "text d": (200, {"choices": [{"finish_reason": "error"}]} | usage),
        "text e": (400, {"error": "the prompt exceeds the context size"}),
        "text l": (500, {}),
    }
    billed = []

    def script(body):
        status, said = always.get(text_in(body)) or reply("The emotion is joy.")
        billed.append("usage" in said)
        return status, said

    scripted.script, detector = script, f"{scripted.detector},retries=1,concurrency=1"
    flows.benchmark(corpus, [detector])
    assert statuses(scripted) == [*["refused"] * 3, "failed", "too_long", *["prose"] * 6, "failed"]
    entry = leaderboard(corpus)["scripted"]
    assert (entry.n, entry.coverage, entry.prose_share) == (12, 0.5, 0.5)
    assert value("SELECT prompt_tokens FROM runs ORDER BY started_at DESC LIMIT 1") == 100 * sum(
        billed
    )

    always.clear()  # The context has grown, and the faults have passed.
    scripted.requests.clear()
    flows.benchmark(corpus, [detector])
    assert set(asked(scripted)) == {"text d", "text e", "text l"}
    assert leaderboard(corpus)["scripted"].coverage == 9 / 12


def test_a_model_that_thinks_stops_the_run_early_and_names_the_field(flows, corpus, scripted):
    scripted.script = lambda body: "joy" if body["max_tokens"] > 500 else reply("", "length")
    with pytest.raises(UserError, match="reasoning_tokens=2048"):
        flows.benchmark(corpus, [f"{scripted.detector},concurrency=1"], least_coverage=0)
    assert len(scripted.requests) < 12 and not published(scripted)
    flows.benchmark(corpus, [f"{scripted.detector},reasoning_tokens=2048"])
    assert published(scripted)


def test_the_server_belongs_to_the_identity(flows, corpus, scripted):
    flows.benchmark(corpus, [scripted.detector])
    with ScriptedServer() as other:
        other.model, other.script = scripted.model, lambda body: "fear"
        flows.benchmark(corpus, [f"{other.detector},server={scripted.url}/,name=moved"])
        assert not other.requests
        flows.benchmark(corpus, [f"{other.detector},name=other"])
    said = "SELECT DISTINCT detector, server, answer FROM llm_answers WHERE model = :m"
    assert sorted(rows(said, m=scripted.model)) == [
        ("moved", scripted.url, "joy"),
        ("other", other.url, "fear"),
        ("scripted", scripted.url, "joy"),
    ]


def test_a_study_leaves_a_retired_model_out_and_keeps_free_text(flows, corpus, scripted, tmp_path):
    gone = (404, {"error": {"code": "model_not_found", "message": "It has been deprecated"}})
    scripted.script = lambda body: "joy" if body["model"] == scripted.model else gone
    detectors = [scripted.detector, f"llm,model=old,url={scripted.url}"]
    step = {"step": "benchmark", "corpus": corpus, "detectors": detectors, "free_text": True}
    (tmp_path / "study.yaml").write_text(json.dumps({"steps": [step]}))
    left_out = {
        k: v
        for r in flows.study(str(tmp_path / "study.yaml")).results
        for k, v in r.left_out.items()
    }
    assert "may be retired" in left_out["llm,model=old"] and published(scripted)
    assert not any("response_format" in body for body in scripted.requests)


def test_predict_pays_for_a_text_once_and_stores_no_word_of_it(flows, scripted, tmp_path):
    mark = unique("x")
    source = write_csv(tmp_path / "in.csv", [{"text": f"{text} {mark}"} for text in TEXTS])
    said = {"text a": "joy\nBecause it says {}", "text b": "I cannot judge {}"}

    def quoting(body):
        text = text_in(body)
        if text.startswith("text c"):
            return 400, {"error": {"message": f"Flagged: {text}"}}
        return said.get(text[:6], "<think>It says {}</think>fear").format(text)

    scripted.script, outputs = quoting, [tmp_path / "first.csv", tmp_path / "second.csv"]
    for output in outputs:
        scripted.requests.clear()
        flows.predict(str(source), scripted.detector, str(output), language="en")
    found = pl.read_csv(outputs[0])
    assert found["predicted_labels"][:4].to_list() == ["joy", None, None, "fear"]
    assert found["prediction_status"][2] == "refused"
    assert outputs[0].read_bytes() == outputs[1].read_bytes()
    assert not scripted.requests and not in_the_warehouse(mark)


def test_a_studys_own_budget_holds_on_the_command_line(flows, corpus, scripted, tmp_path):
    from typer.testing import CliRunner

    from affectbench.cli.main import app

    steps = [{"step": "benchmark", "corpus": corpus, "detectors": [scripted.detector]}]
    (study := tmp_path / "thrifty.yaml").write_text(
        json.dumps({"budget": {"tokens": 5}, "steps": steps})
    )
    assert "budget is spent" in str(CliRunner().invoke(app, ["run", str(study)]).exception)
    assert not scripted.requests


def test_predict_asks_again_only_where_an_earlier_reading_found_no_answer(
    flows, tmp_path, scripted, monkeypatch
):
    file = write_csv(tmp_path / "in.csv", [{"text": "clear"}, {"text": "vague"}])
    scripted.script = lambda body: "joy" if text_in(body) == "clear" else "Hard to say"
    with monkeypatch.context() as earlier:
        earlier.setattr("affectbench.detection.stored_chat._PARSER_VERSIONS", (2, 1))
        flows.predict(str(file), scripted.detector, str(tmp_path / "a.csv"), language="en")
    scripted.requests.clear()
    for name in ("b.csv", "c.csv"):
        flows.predict(str(file), scripted.detector, str(tmp_path / name), language="en")
    assert list(map(text_in, scripted.requests)) == ["vague"]
