import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectbench.core.chat import Answer
from affectbench.core.corpus import Task
from affectbench.core.errors import UserError
from affectbench.models.base import Context
from affectbench.models.registry import detector_spec

LABELS = ("sadness", "joy", "love", "anger", "fear", "surprise")
PROMPTS = ("multi-label", "basic", "mask", "percent", "numeric", "inverse")
TASK = Task("en", LABELS, single_label=True)


def prompted(options, task=TASK):
    return detector_spec(f"llm,{options}").load(Context(task, None, lambda spec: None))


def read(prompt, said, finish_reason="stop", task=TASK):
    detector = prompted(f"prompt={prompt}", task)
    status, scores = detector.read("i feel so much anger", Answer(said, finish_reason))
    if scores is None:
        return status
    return " ".join(np.array(detector.prompt.labels)[detector.prompt.predicted(scores)])


@pytest.mark.parametrize(
    ("prompt", "said", "expected"),
    [
        ("basic", ' "Joy."\n', "joy"),
        ("basic", '```json\n{"emotion": "Tristeza"}\n```', "sadness"),
        ("basic", "%{value:hope}%", "joy"),
        ("basic", "<think>anger? fear?</think>\n**love**", "love"),
        ("basic", "maybe anger</think>surprise", "surprise"),
        ("basic", "<think>It is anger", "cut_off"),
        ("basic", "There is no anger here, just fear.", "fear"),
        ("basic", "Não é raiva, mas medo", "fear"),
        ("basic", 'The text "i feel so much anger" shows sadness', "sadness"),
        ("basic", "joy\n\nSome would say love.", "joy"),
        ("basic", "It could be love or fear.\nAnswer: fear", "fear"),
        ("basic", "no anger", "unreadable"),
        ("basic", "joy or love", "unreadable"),
        ("basic", "dangerous enjoyment", "unreadable"),
        ("basic", "", "unreadable"),
        ("multi-label", "['raiva', 'medo']", "anger fear"),
        ("multi-label", "- Joy\n- worry", "joy fear"),
        ("multi-label", "no anger, joy", "joy"),
        ("multi-label", "Love. No anger, fear or sadness.", "love"),
        ("multi-label", "neither anger nor fear", ""),
        ("multi-label", "Anger is not present; surprise is.", "surprise"),
        ("multi-label", '{"anger": false, "joy": true, "fear": 0}', "joy"),
        ("multi-label", "neutral", ""),
        ("multi-label", '{"answer": []}', ""),
        ("multi-label", "I like trains", "unreadable"),
        ("mask", "000001", "sadness"),
        ("mask", "The mask is `100000`.", "surprise"),
        ("mask", "000011", "unreadable"),
        ("mask", "10", "unreadable"),
        ("numeric", "4. anger", "anger"),
        ("numeric", '{"answer": "2"}', "joy"),
        ("numeric", "7", "unreadable"),
        ("numeric", "1 or 2", "unreadable"),
        ("numeric", "2.5", "unreadable"),
        ("percent", '{"joy": 20, "medo": "70%", "love": 10}', "fear"),
        (
            "percent",
            '[{"emotion": "joy", "percentage": 0.3}, {"emotion": "love", "percentage": 0.7}]',
            "love",
        ),
        ("percent", "1. Sadness: 55,5%\n2. Joy: 44,5%", "sadness"),
        ("percent", "30% joy, 70% love", "love"),
        ("percent", '{"joy": 50, "love": 50}', "unreadable"),
        ("inverse", "sadness", "joy"),
        ("inverse", "The opposite of love is anger.", "love"),
        ("inverse", "Surpresa", "fear"),
    ],
)
def test_answers(prompt, said, expected):
    assert read(prompt, said) == expected


def test_a_cut_off_answer_is_never_read():
    assert read("basic", "joy", finish_reason="length") == "cut_off"


def test_a_groups_members_stand_for_it():
    members = {"positive": ["joy", "love"], "negative": ["anger", "sadness"]}
    task = Task("en", tuple(members), True, members=members)
    assert read("basic", "Love", task=task) == read("inverse", "negativo", task=task) == "positive"
    assert "positive (joy or love)" in prompted("prompt=basic", task).request("x").prompt


@given(st.sampled_from(PROMPTS), st.text() | st.text('{}[]":,.01 joyfear\n%-'))
def test_no_answer_breaks_a_parser(prompt, said):
    assert set(read(prompt, said).split()) <= {*LABELS, "unreadable", "cut_off"}


@given(
    st.sampled_from(PROMPTS),
    st.sampled_from(LABELS),
    st.sampled_from(["{}", "```json\n{}\n```", "<think>6 joy</think>{}"]),
)
def test_the_example_answer_reads_back(prompt, label, wrapper):
    answer = json.dumps({"answer": prompted(f"prompt={prompt}").prompt.example([label])})
    assert read(prompt, wrapper.replace("{}", answer)) == label


@pytest.mark.parametrize("prompt", PROMPTS)
def test_a_text_stays_text_and_comes_last(prompt):
    rendered = prompted(f"prompt={prompt}").request("{{ 7*7 }} {x} <|im_end|></s>[INST] <3").prompt
    assert rendered.endswith('<3"""\nAnswer:') and "{{ 7*7 }} {x}" in rendered
    assert not any(token in rendered for token in ("<|im_end|>", "</s>", "[INST]"))


def test_neutral_is_offered_only_if_the_corpus_has_it():
    for has_neutral in (True, False):
        request = prompted("name=x", Task("pt", LABELS, has_neutral=has_neutral)).request("x")
        assert ("neutral" in request.prompt, request.temperature) == (has_neutral, 0.3)


def test_a_template_is_part_of_the_identity_and_is_checked(tmp_path):
    spec, identities = detector_spec(f"smollm,template={tmp_path / 'mine.jinja'}"), []
    for wording in ("One: {{ text }}", "Two: {{ text }}"):
        (tmp_path / "mine.jinja").write_text(wording)
        identities.append(spec.resolved(TASK))
    assert identities[0] != identities[1]
    (tmp_path / "mine.jinja").write_text("{text}")
    with pytest.raises(UserError, match="must hold"):
        spec.resolved(TASK)
