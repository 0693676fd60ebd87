import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from scipy.special import expit, softmax

from affectbench.models.calibration import calibrate


def test_it_finds_each_emotions_true_probabilities():
    random = np.random.default_rng(0)
    margins = random.normal(3, 0.2, (20_000, 2))
    true = expit((margins - 3) * [4, 9] + [0.5, -2])
    gold = np.where(random.random(true.shape) < 0.2, -1, random.random(true.shape) < true)
    assert calibrate(margins, gold, False)(margins) == pytest.approx(true, abs=0.03)


def test_it_finds_the_true_probabilities_of_one_label_among_several():
    random = np.random.default_rng(0)
    margins = random.normal(size=(20_000, 3))
    logits = margins * 1.5 + [1, 0, -1]
    gold = np.eye(3, dtype=int)[(logits + random.gumbel(size=logits.shape)).argmax(axis=1)]
    assert calibrate(margins, gold, True)(margins) == pytest.approx(softmax(logits, 1), abs=0.03)


@given(
    arrays(float, (6, 3), elements=st.floats(-50, 50) | st.just(np.nan)),
    arrays(int, (6, 3), elements=st.integers(-1, 1)),
    st.booleans(),
)
def test_a_handful_of_texts_never_reverses_a_model(margins, gold, single_label):
    calibration = calibrate(margins, gold, single_label)
    assert (calibration.slopes > 0).all() and np.isfinite(calibration(np.eye(3))).all()
