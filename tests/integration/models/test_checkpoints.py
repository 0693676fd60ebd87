import json
import shutil

import numpy as np
import pytest

from affectbench.core.corpus import DetectionTask
from affectbench.core.errors import UserError
from affectbench.models.base import Context
from affectbench.models.registry import detector_spec

TASK = DetectionTask("en", ("joy", "sadness"), single_label=True)
TEXTS = [
    "What a wonderful, happy day!",
    "I feel miserable and I cry </s> all night.",
    "sad " * 2000,
]


def detected(reference, task=TASK, texts=TEXTS):
    spec = detector_spec(reference)
    return spec.emotions(task), spec.load(Context(task, None)).detect(texts)


@pytest.fixture
def edited(tmp_path):
    """A copy of a real checkpoint, with changes to its configuration."""
    detected("checkpoint", texts=["downloads it"])
    folder = shutil.copytree(
        detector_spec("checkpoint").file("config.json").parent, tmp_path / "model"
    )

    def edit(**changes):
        config = json.loads((folder / "config.json").read_text())
        (folder / "config.json").write_text(json.dumps(config | changes))
        return f"checkpoint,model={folder}"

    return edit


def test_labels_map_by_name_and_a_long_text_is_flagged():
    emotions, found = detected("checkpoint,label_map.POSITIVE=alegria,label_map.negative=sadness")
    assert emotions == ("sadness", "joy")
    assert found.predicted.tolist() == [[False, True], [True, False], [True, False]]
    assert found.status == ["ok", "ok", "truncated"]
    assert found.scores.sum(axis=1) == pytest.approx(1, abs=1e-6)


def test_the_activation_follows_the_problem_type(edited):
    _, found = detected(edited(problem_type="multi_label_classification"), texts=["It is a table."])
    assert found.scores.sum() != pytest.approx(1, abs=1e-3)


def test_unnamed_labels_and_bare_encoders_are_refused(edited):
    with pytest.raises(UserError, match="does not name its labels"):
        detected(edited(id2label={"0": "LABEL_0", "1": "LABEL_1"}))
    with pytest.raises(UserError, match="not a text classifier"):
        detected(edited(architectures=["DistilBertModel"]))


def test_code_that_comes_with_a_model_is_not_run(edited, tmp_path):
    (tmp_path / "model/own.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    classes = {"AutoConfig": "own.Config", "AutoModelForSequenceClassification": "own.Model"}
    with pytest.raises(UserError, match="Cannot load"):
        detected(edited(model_type="own", auto_map=classes))
    assert not (tmp_path / "ran").exists()


def test_zero_shot():
    _, found = detected("zero-shot", texts=TEXTS[:2])
    assert found.predicted.tolist() == [[True, False], [False, True]]


def test_a_quantised_model_is_another_detector_with_nearly_the_same_scores():
    plain, small = "checkpoint", "checkpoint,quantize=int8"
    assert detector_spec(plain).resolved(TASK) != detector_spec(small).resolved(TASK)
    (_, expected), (_, found), (_, alone) = (
        detected(plain),
        detected(small),
        detected(small, texts=TEXTS[:1]),
    )
    assert found.scores == pytest.approx(expected.scores, abs=0.03)
    assert np.array_equal(alone.scores[0], found.scores[0]) and found.status == expected.status


def test_a_tokenizer_without_a_fast_version_marks_what_it_cuts(tmp_path):
    from transformers import BertweetTokenizer

    from affectbench.models.encoders.tokens import tokenize

    (tmp_path / "vocab.txt").write_text("a 1\nb 1\n")
    (tmp_path / "bpe.codes").write_text("")
    tokenizer = BertweetTokenizer(str(tmp_path / "vocab.txt"), str(tmp_path / "bpe.codes"))
    tokens = tokenize(tokenizer, ["a b", "a b a"], 4)
    assert tokens.lengths.tolist() == [4, 4] and tokens.is_truncated.tolist() == [False, True]
