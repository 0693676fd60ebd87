import numpy as np
import pytest

from affectbench.core.ranks import first_occurrences, may_be_in
from helpers import tiny_chunks


@pytest.mark.parametrize("dtype", [np.int32, np.int64, np.uint64, float, str])
@pytest.mark.parametrize("count", [0, 1, 2000])
def test_first_occurrences_agree_with_numpy(dtype, count):
    rng = np.random.default_rng(0)
    values = rng.choice(rng.integers(-(2**62), 2**62, 900), count).astype(dtype)
    _, firsts, codes = np.unique(values, return_index=True, return_inverse=True)
    with tiny_chunks(64):
        assert first_occurrences(values).tolist() == firsts[codes].tolist()


def test_the_filter_marks_every_wanted_value_and_few_others():
    values = np.random.default_rng(0).integers(2**62, size=5000)
    is_marked = may_be_in(values, values[:100])
    assert is_marked[:100].all() and is_marked[100:].mean() < 0.03
