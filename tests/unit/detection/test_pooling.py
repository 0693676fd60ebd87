import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from affectbench.core.corpus import DetectionTask, Examples
from affectbench.corpora.text_sample import SAMPLE_TEXTS, adaptation_sample
from affectbench.detection.pooled_corpora import pooled_examples

OTHER = DetectionTask("en", ("fear", "joy", "anger"))


def examples(*gold):
    return Examples([str(row) for row in gold], np.array(gold), np.zeros(len(gold), bool))


def test_an_emotion_that_a_corpus_lacks_is_not_annotated_in_it():
    ours = DetectionTask("pt", ("joy", "trust"))
    pooled = pooled_examples([(ours, examples([0, 1])), (OTHER, examples([1, 1, 0]))])
    assert pooled.gold.tolist() == [[0, 1, -1, -1], [1, -1, 1, 0]]
    assert pooled.calibration_labels().tolist() == [[0, 1, -1, -1], [-1, -1, 1, 0]]
    assert pooled.text_languages("es") == ["pt", "en"]


def test_a_single_label_corpus_takes_the_texts_with_exactly_one_of_its_labels():
    ours = DetectionTask("pt", ("joy", "anger", "love"), single_label=True)
    other = examples([1, 0, 0], [0, 1, 1], [0, 0, 1])
    pooled = pooled_examples([(ours, examples([1, 0, 0])), (OTHER, other)])
    assert pooled.gold.tolist() == [[1, 0, 0], [0, 1, 0]]


def test_a_grouped_corpus_groups_the_others_emotions():
    members = {"good": ["joy"], "bad": ["fear", "anger"]}
    ours = DetectionTask("pt", ("good", "bad"), members=members)
    other = examples([-1, 0, 1], [-1, 1, 0], [0, 0, 0])
    pooled = pooled_examples([(ours, examples([1, 0])), (OTHER, other)])
    assert pooled.gold.tolist() == [[1, 0], [0, 1], [1, -1], [0, 0]]


@given(st.integers(0, 3000), st.randoms())
def test_a_sample_is_the_same_in_any_order_and_with_any_repeats(count, random):
    texts = list(map(str, range(count)))
    sample, messy = adaptation_sample(texts), [*texts, *texts[:9], ""]
    random.shuffle(messy)
    assert adaptation_sample(messy) == sample and len(sample) == min(count, SAMPLE_TEXTS)
