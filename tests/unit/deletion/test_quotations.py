"""Searching many contents for deleted texts at once."""

import html
import json
import random

from affectbench.deletion.quotations import QuoteFinder

WORDS = ["ação", "Straße", "coração", "medo", "não", "ΟΔΟΣ", "ﬁm", "a&b", "de", "é", "😡", "x²"]
SPELLINGS = [
    str,
    str.upper,
    json.dumps,
    html.escape,
    lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
    lambda text: text.encode().decode("latin-1"),
    "\u200b".join,
    lambda text: f'RT @ana: "{text}"',
    lambda text: f"7;{text};x",
]


def test_the_search_of_many_contents_finds_what_the_search_of_each_does():
    found = 0
    for seed in range(30):
        draw = random.Random(seed)
        texts = [" ".join(draw.choices(WORDS, k=draw.randint(1, 9))) for _ in range(20)]
        finder = QuoteFinder(texts[:3])
        contents = [spell(text) for text in texts for spell in SPELLINGS]
        expected = [n for n, content in enumerate(contents) if finder.found_in_data(content)]
        assert finder.positions_in_data(contents) == expected
        found += len(expected)
    assert found > 300


def test_nothing_is_found_without_texts_or_without_contents():
    assert QuoteFinder([]).positions_in_data(["any text at all"]) == []
    assert QuoteFinder(["any text at all"]).positions_in_data([]) == []
