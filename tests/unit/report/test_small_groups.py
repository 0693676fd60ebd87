import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from affectbench.report.small_groups import visible_rows

SIZES = st.sampled_from([1, 3, 40, 800])


@given(st.lists(st.tuples(SIZES, SIZES, SIZES), min_size=2, max_size=6))
def test_no_small_crossed_group_can_be_derived_from_the_totals_of_both_attributes(columns):
    sizes = np.array(columns).T
    cells = list(np.ndindex(sizes.shape))
    rows = [
        {"attribute": "a*b", "within": f"{a}", "value": f"{a} × {b}", "texts": sizes[a, b]}
        for a, b in cells
    ]
    visible = visible_rows(rows, shows_texts=False)
    assert (len(visible) == len(rows)) == (sizes.min() >= 5)
    unit = np.eye(len(cells))
    known = [unit[rows.index(row)] for row in visible]
    for axis, count in enumerate(sizes.shape):
        known += [[cell[axis] == index for cell in cells] for index in range(count)]
    rank = np.linalg.matrix_rank(np.array(known, float))
    for small in np.flatnonzero(sizes.ravel() < 5):
        assert np.linalg.matrix_rank(np.vstack([known, unit[small]])) > rank
