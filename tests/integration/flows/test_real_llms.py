"""Every prompt, a translation and a synthesis through SmolLM2: in this process, and served."""

from contextlib import suppress

import pytest

from affectbench.detection.request import Variants
from affectbench.generation.request import Synthesis, Translation
from affectbench.generation.result import NothingAccepted
from affectbench.models.llm import runners
from affectbench.runs.llm_session import llm_session
from helpers import ingest_rows, leaderboard, rows, unique

PROMPTS = ("multi-label", "basic", "mask", "percent", "numeric", "inverse")
RECORDS = [
    {"text": "I am so happy about the good news today", "label": "joy"},
    {"text": "I miss her and I cry every night", "label": "sadness"},
]


@pytest.mark.parametrize("runner", ["local", "llama.cpp"])
def test_the_whole_of_it_with_one_load(flows, tmp_path, runner, request, monkeypatch):
    model = "smollm-135m,max_tokens=40,name=small"
    if runner == "llama.cpp":
        # Its threads spin while they wait for each other, which is ruinous beside another test.
        options = "max_tokens=80,server_arguments=[--threads,1],name=small"
        model = f"llm,runner=llama.cpp,model={request.getfixturevalue('gguf')},{options}"
    loads, real = [], runners.open_backend
    monkeypatch.setattr(
        runners, "open_backend", lambda *arguments: loads.append(1) or real(*arguments)
    )
    corpus, translated, written = (
        ingest_rows(flows, tmp_path, RECORDS, language="en"),
        unique(),
        unique(),
    )
    with llm_session() as session:
        flows.benchmark(
            corpus, [model], variants=Variants(prompts=PROMPTS), least_coverage=0, session=session
        )
        with suppress(NothingAccepted):
            flows.translate(
                Translation(corpus=corpus, model=model, name=translated, tries=1), session=session
            )
        grid = {"topics": ["Saúde"], "emotions": ["joy", "fear"], "per_cell": 1, "tries": 1}
        with pytest.raises(NothingAccepted):
            flows.synthesize(Synthesis(name=written, model=model, **grid), session=session)
    assert loads == [1] and session.usage.requests == 2 * 6 + 2 + 2

    board = leaderboard(corpus)
    assert all(board[f"small,prompt={prompt}"].tokens_per_text > 50 for prompt in PROMPTS)
    # Label scoring and an enforced schema each leave no room for an unreadable choice.
    assert all(
        board[f"small,prompt={p}"].coverage == 1 for p in ("basic", "mask", "numeric", "inverse")
    )
    judged = "SELECT text FROM translations WHERE corpus = :c UNION ALL SELECT answer FROM rejections WHERE corpus = :c"
    assert len(rows(judged, c=translated)) == len(rows(judged, c=written)) == 2
    assert not {record["text"] for record in RECORDS} & {
        r.text for r in rows("SELECT text FROM translations")
    }
