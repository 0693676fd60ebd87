"""Repairs, placeholders and cleaning."""

import html
import re
import unicodedata

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from affectbench.corpora.repair import repair_text, repair_texts
from affectbench.corpora.texts import clean_texts
from helpers import demo_rows, read, tiny_chunks

SOUND = [
    *(
        "“MINHA IRMÃ”",
        "ATÉ AMANHÃ…",
        "MAÇÃ\xa0VERDE",
        "Ã, sei lá",
        "não é…”",
        "VOCÊ É A CAMPEÃ — SIM",
    ),
    *("né¬¬", "até amanhã¬¬", "tá¬¬ bom", "VOCÊ²", "FÃ²", "É°°°"),
    *("R&D; e ?a=1&copy=2", "“curly” ﬁ Ｗ", "√2 e √π", "à la carte <3"),
]


@pytest.mark.parametrize("text", SOUND)
def test_a_sound_text_is_left_alone_even_beside_an_escape(text):
    assert repair_text(text) == text
    assert repair_text(f"{text} &amp; <b>") == f"{text} & <b>"


@pytest.mark.parametrize(
    "damage",
    [
        html.escape,
        lambda text: html.escape(html.escape(text)),
        lambda text: text.encode().decode("latin-1"),
        lambda text: text.encode("ascii", "xmlcharrefreplace").decode(),
    ],
)
def test_damage_is_undone(damage):
    texts = pl.Series(
        [*(row["text"] for row in demo_rows()), "É", "vou à praia", "❤", "NÃO", "Привет"]
    )
    assert repair_texts(pl.Series(list(map(damage, texts)))).to_list() == texts.to_list()


@given(st.text() | st.text("\r\n\0\xa0 ae\u0301\u2126\u2000😀"))
def test_cleaning_skips_no_text_that_it_would_change(text):
    unified = re.sub(r"\r+\n?", "\n", text.replace("\0", "")).replace("\xa0", " ")
    expected = pl.Series([unified]).str.strip_chars().str.normalize("NFC")
    assert clean_texts(pl.Series([text])).to_list() == expected.to_list()


def test_the_characters_that_cleaning_skips_are_stable():
    each = pl.Series(
        [f"a{chr(code)}a" for code in range(0xA1, 0x20000) if not 0xD800 <= code < 0xE000]
    )
    assert clean_texts(each).equals(each.str.normalize("NFC"))
    assert clean_texts(pl.Series([unicodedata.normalize("NFD", "ação")]))[0] == "ação"


def test_what_was_repaired_or_left_out_is_counted(tmp_path, notices):
    cells = ["[deleted]", "<Mídia oculta>", "[removed] my post", "a &amp; b", *["N/A"] * 5]
    content = "text\n" + "\n".join(cells)
    with tiny_chunks():
        assert read(tmp_path, "a.csv", content).items["text"][:2].to_list() == [
            "[removed] my post",
            "a & b",
        ]
    said = " ".join(notices)
    assert (
        "in 1 text." in said and "2 placeholders" in said and "'N/A' fills 5 of the 7 rows" in said
    )
    assert read(tmp_path, "a.csv", content, raw_texts=True).items["text"].to_list() == cells
