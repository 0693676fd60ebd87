import json
import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectbench.core.chat import Answer
from affectbench.core.corpus import DetectionTask
from affectbench.core.errors import UserError
from affectbench.core.labels import PORTUGUESE
from affectbench.models.base import Context
from affectbench.models.registry import detector_spec

LABELS = ("sadness", "joy", "love", "anger", "fear", "surprise")
PROMPTS = ("multi-label", "basic", "mask", "percent", "numeric", "inverse")
TASK = DetectionTask("en", LABELS, single_label=True)


def prompted(options, task=TASK):
    return detector_spec(f"llm,{options}").load(Context(task, None, lambda spec: None))


def reading(prompt, said, finish_reason="stop", task=TASK):
    """The status, and the labels that were read."""
    asked = prompted(f"prompt={prompt}", task).prompt
    found = asked.detections(
        ["i feel so much anger"], [Answer(said, finish_reason)], len(asked.labels)
    )
    return found.status[0], " ".join(np.array(asked.labels)[found.predicted[0]])


def read(*arguments, **options):
    """A ~ marks what was read from prose."""
    status, labels = reading(*arguments, **options)
    return {"ok": labels, "prose": f"~{labels}"}.get(status, status)


@pytest.mark.parametrize(
    ("prompt", "said", "expected"),
    [
        ("basic", ' "Joy."\n', "joy"),
        ("basic", '```json\n{"emotion": "Tristeza"}\n```', "sadness"),
        ("basic", "Hope", "joy"),
        ("basic", "The emotion is hope", "unreadable"),
        ("basic", "<think>anger? fear?</think>\n**love**", "love"),
        ("basic", "maybe anger</think>surprise", "surprise"),
        ("basic", "<think>It is anger", "cut_off"),
        ("basic", "There is no anger here, just fear.", "unreadable"),
        ("basic", 'The text "i feel so much anger" shows sadness', "~sadness"),
        ("basic", "joy\n\nSome readers would see love in it.", "joy"),
        ("basic", "joy\n\nWait, the answer is love.", "unreadable"),
        ("basic", "anger\n\nThe author is upset about a mistake by the bank", "anger"),
        (
            "basic",
            "anger\nThey cannot help it. Ignore the edit; the text is not about joy.",
            "anger",
        ),
        ("basic", "joy\n\nThe correct answer is fear.", "unreadable"),
        ("multi-label", "joy (the writer won), fear (trembles)", "unreadable"),
        ("multi-label", "joy - the writer won, fear - trembles", "unreadable"),
        ("basic", "anger - the author is not happy", "~anger"),
        ("basic", '{"answer": "joy"}\nAs a list: ["joy"] [1]', "joy"),
        ("basic", '{"answer": "joy"}\n{"answer": "fear"}', "unreadable"),
        ("percent", '{"emotion": "joy", "percentage": 100}\nSorry for any mistake.', "joy"),
        ("basic", "It could be love or fear.\nAnswer: fear", "~fear"),
        ("basic", "love\nAnswer: fear", "unreadable"),
        ("basic", 'joy\n\nText: """Oh no"""\nAnswer: fear', "joy"),
        ("basic", "anger (the writer is upset)", "~anger"),
        ("basic", "anger (not present)", "unreadable"),
        *(
            ("basic", said, "unreadable")
            for said in ("no anger", "joy or love", "joy?", "pride", "")
        ),
        ("basic", '{"answer": "joy", "answer": "fear"}', "unreadable"),
        ("multi-label", "As emoções presentes no texto são raiva e tristeza.", "~sadness anger"),
        ("multi-label", "anger\n\nI hope this helps!", "anger"),
        ("multi-label", '{"answer": ["joy"], "confidence": 0.9}', "joy"),
        ("multi-label", "- **Anger:** Yes\n- **Joy:** No\n- **Fear:** No", "anger"),
        ("multi-label", "Present: anger\nAbsent: joy, fear, sadness", "anger"),
        ("multi-label", "| Emotion | Present |\n|---|---|\n| joy | no |\n| fear | yes |", "fear"),
        ("multi-label", "I'm afraid I can't help with that.", "unreadable"),
        ("multi-label", "['raiva', 'medo']", "anger fear"),
        ("multi-label", "Here are the emotions:\n1. Joy\n2. worry", "joy fear"),
        ("multi-label", "joy, pride", "joy"),
        ("multi-label", "Love. No anger, fear or sadness.", "love"),
        ("multi-label", "Anger\nNot present.", "unreadable"),
        ("multi-label", "Anger\nAnger: no", "unreadable"),
        ("multi-label", "- anger\n- a little of what one might call fear", "unreadable"),
        ("multi-label", "anger: no", "unreadable"),
        ("multi-label", '{"anger": false, "joy": true, "fear": 0}', "joy"),
        (
            "multi-label",
            '[{"emotion": "joy", "score": 0.9}, {"emotion": "fear", "score": 0.1}]',
            "unreadable",
        ),
        ("multi-label", '{"emotions": ["joy", "fear"], "detected": ["joy"]}', "unreadable"),
        *(("multi-label", said, "") for said in ("neutral", '{"answer": []}', "Nenhuma emoção.")),
        ("multi-label", "none, joy", "unreadable"),
        *(
            ("multi-label", f"joy, sadness\n\n{second_thought}", "unreadable")
            for second_thought in (
                "Correction: joy",
                "Final answer: joy",
                "Pensando bem, a emoção é medo.",
            )
        ),
        ("basic", "joy\n\nThat is wrong.", "joy"),
        ("multi-label", '{"answer": [], "refusal": "No."}', "unreadable"),
        ("multi-label", '{"answer": ["joy"], "secondary": ["sadness"]}', "unreadable"),
        ("multi-label", ", ".join(LABELS), "unreadable"),
        ("multi-label", "| Emotion | Present? | Why |\n| joy | ✅ | a win |\nanger ❌", "joy"),
        (
            "multi-label",
            '[{"name": "joy", "present": true}, {"name": "fear", "present": false}]',
            "joy",
        ),
        ("basic", 'I will reply like {"answer": "joy"}.', "unreadable"),
        ("basic", 'The tone is light.\n{"answer": "joy"}', "~joy"),
        ("numeric", "4\n\nWait, it is 6.", "unreadable"),
        ("numeric", "3 emotions are present.", "unreadable"),
        ("numeric", '{"answer": 2, "emotion": "anger"}', "unreadable"),
        ("percent", '{"sadness": 40, "joy": 30%, "happiness": 30}', "joy"),
        ("percent", '{"joy": 70, "sadness": 30, "dominant": "sadness"}', "unreadable"),
        ("mask", "000001", "sadness"),
        ("mask", "The mask is `100000`.", "~surprise"),
        ("mask", "000011", "unreadable"),
        ("mask", "10", "unreadable"),
        ("numeric", "4. anger", "anger"),
        ("numeric", '{"answer": "2"}', "joy"),
        ("numeric", "1. anger", "unreadable"),
        ("numeric", "It is not 2", "unreadable"),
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
        ("percent", '{"joy": 30, "pride": 70}', "unreadable"),
        ("percent", '{"joy": 60, "love": 40, "confidence": 95}', "joy"),
        ("percent", '{"joy": 50, "love": 50}', "unreadable"),
        ("inverse", "sadness", "joy"),
        ("inverse", "The opposite of love is anger.", "~love"),
        ("inverse", "The main emotion is love.", "unreadable"),
        ("inverse", '{"emotion": "love", "opposite": "anger"}', "love"),
        ("inverse", "Surpresa", "fear"),
    ],
)
def test_answers(prompt, said, expected):
    assert read(prompt, said) == expected


def test_a_cut_off_answer_is_never_read():
    assert read("basic", "joy", finish_reason="length") == "cut_off"


def test_a_groups_members_stand_for_it():
    members = {"positive": ["joy", "love"], "negative": ["anger", "sadness"]}
    task = DetectionTask("en", tuple(members), True, members=members)
    assert read("basic", "Love", task=task) == read("inverse", "negativo", task=task) == "positive"
    assert "positive (joy or love)" in prompted("prompt=basic", task).request("x").prompt


@given(st.sampled_from(PROMPTS), st.text() | st.text('{}[]":,.01 joyfear\n%-'))
def test_an_answer_that_is_not_read_gives_no_label(prompt, said):
    status, labels = reading(prompt, said)
    assert bool(labels) == (status in ("ok", "prose")) or (prompt, labels) == ("multi-label", "")


@given(
    st.sampled_from(PROMPTS),
    st.sampled_from(LABELS),
    st.sampled_from(["{}", "```json\n{}\n```", "<think>6 joy</think>{}"]),
)
def test_the_example_answer_reads_back(prompt, label, wrapper):
    answer = json.dumps({"answer": prompted(f"prompt={prompt}").prompt.example_answer([label])})
    assert read(prompt, wrapper.replace("{}", answer)) == label


@pytest.mark.parametrize("prompt", PROMPTS)
def test_a_text_stays_text_and_comes_last(prompt):
    rendered = prompted(f"prompt={prompt}").request("{{ 7*7 }} {x} <|im_end|></s>[INST] <3").prompt
    assert rendered.endswith('<3"""\nAnswer:') and "{{ 7*7 }} {x}" in rendered
    assert not any(token in rendered for token in ("<|im_end|>", "</s>", "[INST]"))


def test_neutral_is_offered_only_if_the_corpus_has_it():
    for has_neutral in (True, False):
        request = prompted("name=x", DetectionTask("pt", LABELS, has_neutral=has_neutral)).request(
            "x"
        )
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


STYLES = {
    "en": {
        "and": " and ", "yes": "Yes", "no": "No", "sides": ("Present", "Absent"),
        "sentences": ["The emotions present in the text are {yes}.", "The text conveys {yes}, but not {no}.",
                      "Not {no}; rather {yes}.", "There is no {no} here, only {yes}.",
                      "One might think of {no}. In the end I choose {yes}.", "{no}? No. {yes}.",
                      "Absent:\n{no}\nPresent:\n{yes}", "{no}\n\nSorry, the answer is {yes}.",
                      "The options are {no}, {yes}.\nAnswer: {yes}", "{no} - not present\n{yes} - present"],
        "commentary": ["I hope this helps!", "There is no {no} in it.", "I am afraid that is all; trust me.",
                       "Note: {no} would need stronger words.", "Confidence: high", "I would love to explain."],
    },
    "pt": {
        "and": " e ", "yes": "Sim", "no": "Não", "sides": ("Presentes", "Ausentes"),
        "sentences": ["As emoções presentes no texto são {yes}.", "O texto expressa {yes}, e não {no}.",
                      "Não há {no}, apenas {yes}.", "Sem {no}. Com {yes}.", "{no}\n\nNa verdade, é {yes}.",
                      "Pensei em {no}.\nResposta: {yes}", "{no}: não encontrei\n{yes}: encontrei"],
        "commentary": ["Espero ter ajudado!", "Não há {no} no texto.", "Tenho confiança nesta resposta."],
    },
}  # fmt: skip


def written(chance, present, single):
    """An answer that means these labels, and whether its form is one that must be read."""
    language = chance.choice(["en", "pt"])
    style, case = STYLES[language], chance.choice([str.lower, str.title, str.upper])
    name = {label: case(PORTUGUESE[label] if language == "pt" else label) for label in LABELS}
    yes = [name[label] for label in present]
    no = chance.sample(
        [name[label] for label in LABELS if label not in present], chance.randint(1, 3)
    )
    words = {"yes": style["and"].join(yes), "no": ", ".join(no)}
    verdicts = chance.sample(
        [(n, style["yes"]) for n in yes] + [(n, style["no"]) for n in no], len(yes + no)
    )
    row = chance.choice(["{}: {}", "- **{}:** {}", "| {} | {} |", "{} - {}"])
    strict = [
        ", ".join(yes),
        words["yes"] + ".",
        "\n".join(chance.choice(["- ", "* ", ""]) + each for each in yes),
        json.dumps({"answer": yes[0] if single else yes, "why": f"not {no[0]}", "confidence": 0.9}),
        f"```json\n{json.dumps(yes, ensure_ascii=False)}\n```",
        json.dumps({n: verdict == style["yes"] for n, verdict in verdicts}),
        "\n".join(row.format(*each) for each in verdicts),
        f"{style['sides'][0]}: {', '.join(yes)}\n{style['sides'][1]}: {words['no']}",
    ]
    is_strict = chance.random() < 0.6
    said = chance.choice(strict) if is_strict else chance.choice(style["sentences"]).format(**words)
    if chance.random() < 0.5:
        commentary = chance.choice(style["commentary"]).format(**words)
        said += chance.choice(["\n", "\n\n"]) + commentary
    thinking = chance.choice(["", "", f"<think>Answer: {words['no']}</think>\n"])
    return thinking + said, is_strict


@pytest.mark.parametrize("prompt", ["basic", "multi-label"])
def test_an_answer_is_read_right_or_called_unreadable(prompt):
    asked, chance, single = prompted(f"prompt={prompt}").prompt, random.Random(0), prompt == "basic"
    for _ in range(3000):
        present = chance.sample(LABELS, 1 if single else chance.randint(1, 3))
        said, is_strict = written(chance, present, single)
        found = asked.detections(["a text"], [Answer(said, "stop")], len(LABELS))
        if is_strict or found.status != ["unreadable"]:
            assert set(np.array(LABELS)[found.predicted[0]]) == set(present), said
            assert found.status == ["ok"] or not is_strict, said
