import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectbench.core.errors import UserError
from affectbench.corpora.attributes import BreakdownAttribute
from affectbench.corpora.numbers import parse_numbers, quantile_ranges, why_not_numbers


def parsed(*cells):
    numbers = parse_numbers(pl.Series(cells, dtype=pl.String), "likes")
    return None if numbers is None else numbers.to_list()


@given(st.lists(st.integers(-(10**11), 10**11), min_size=1), st.booleans(), st.booleans())
def test_numbers_are_read_in_either_convention(cents, is_grouped, has_decimal_comma):
    cells = [format(each / 100, ",.2f" if is_grouped else ".2f") for each in cents]
    if has_decimal_comma:
        cells = [cell.translate(str.maketrans(",.", ".,")) for cell in cells]
    assert parsed(*cells) == [each / 100 for each in cents]


def test_missing_values_codes_and_ambiguous_marks():
    assert parsed(" 12 ", "NA", "", None, "1e3", "0.125") == [12, None, None, None, 1000, 0.125]
    assert parsed("1.234", "1.234.567") == [1234, 1234567]
    assert parsed("01310", "20040") is parsed("1234567890123456789") is parsed("NA") is None
    assert parsed("1,5", "2.5") is parsed("inf") is None
    assert "'1.2K' is not a number" in why_not_numbers(pl.Series(["3", "1.2K"]))
    with pytest.raises(UserError, match=r"'1\.234' may have a decimal mark or a thousands mark"):
        parsed("12", "1.234")


@given(st.dictionaries(st.integers(-50, 50), st.integers(1, 1000), min_size=2))
def test_each_range_has_items_and_holds_what_its_name_says(counts):
    numbers = np.array(list(counts), float)
    ranges, names = quantile_ranges(numbers, np.array(list(counts.values())))
    assert set(ranges) == set(range(len(names))) and 2 <= len(names) <= 5
    for number, name in zip(numbers, np.array(names)[ranges], strict=True):
        ends = [float(end) for end in name.strip("<=>(] ").split(",")]
        assert name[0] == "<" or number > ends[0]
        assert name[0] == ">" or number <= ends[-1]


@pytest.mark.parametrize(
    ("given_name", "attribute", "period"),
    [
        ("Side * DATE:Month", "side*date", "month"),
        ("date:year*side", "date:year*side", None),
        ("side:Category*date", "side:category*date", None),
        ("a*b", "a*b", None),
        ("a*b:month", "a*b", "month"),
    ],
)
def test_a_crossed_grouping_is_parsed_to_a_name_that_parses_again(given_name, attribute, period):
    attributes = ["side", "date", "a*b"]
    by = BreakdownAttribute.parse(given_name, attributes, "posts")
    assert by == BreakdownAttribute(attribute, period)
    assert BreakdownAttribute.parse(str(by), attributes, "posts") == by
    assert bool(by.crossed_parts(attributes)) == (attribute != "a*b")
