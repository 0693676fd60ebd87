"""The manual's queries run, and its lists are complete."""

import re

import pytest

from affectbench.db.reader import read_only
from helpers import REPOSITORY, leaderboard, rows

PAGES = {
    path.name: path.read_text("utf-8")
    for path in [REPOSITORY / "README.md", *REPOSITORY.glob("docs/*.md")]
}
COOKBOOK = re.findall(r"```sql\n(.*?)```", PAGES["sql.md"], re.DOTALL)


@pytest.fixture(scope="module")
def demo(flows):
    flows.study("demo")


def answer(query):
    with read_only(query) as (_, found):
        return list(found)


@pytest.mark.parametrize("query", COOKBOOK, ids=range(len(COOKBOOK)))
def test_each_cookbook_query_gives_rows(demo, query):
    assert answer(query)


def test_a_slice_of_everything_equals_the_leaderboard(demo):
    ((_, _, macro_f1),) = answer(next(query for query in COOKBOOK if "attributes ->>" in query))
    assert float(macro_f1) == pytest.approx(leaderboard("demo")["tfidf"].macro_f1)


def test_every_view_is_listed():
    views = {row.view_name for row in rows("SELECT view_name FROM view_columns")}
    assert views <= set(re.findall(r"`(\w+)`", PAGES["sql.md"]))
