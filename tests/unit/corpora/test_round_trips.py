"""Whatever a real writer saves comes back equal. Only where scripts also write raw text, as between
tabs, may it be refused."""

import csv
import io
import random
import re
from collections import Counter

import pandas as pd
import polars as pl
import pytest
import xlsxwriter

from affectbench.core.errors import UserError
from helpers import labels_of, read

WORDS = [
    "café",
    "ação",
    "ok",
    "não",
    "27",
    "1,5",
    "joy",
    "NA",
    "null",
    "=1+1",
    "text",
    "x_y",
    "“oi”",
]
MARKS = [
    '"',
    '"',
    '""',
    "'",
    ",",
    ", ",
    ";",
    "|",
    "\t",
    "\n",
    "\n",
    "\r\n",
    "\r",
    " ",
    " ",
    " ",
    "\\",
]
EMOJIS = ["😀", "🎶🎶🎶", "👨‍🔬", "❤️", "漢字", "\u2028"]
LAYOUTS = [["text"], ["text", "label"], ["id", "text"], ["id", "text", "label"], ["label", "text"]]
ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "cp1252"]


def random_corpus(chance, pieces):
    # Few kinds of marks in a file leave it few clues to its dialect.
    marks = chance.sample(MARKS, chance.randint(1, 6))
    rows = []
    for number in range(1, chance.randint(2, 9)):
        parts = chance.choices(pieces, k=chance.randint(1, 3)) + chance.choices(
            marks, k=chance.randint(0, 3)
        )
        chance.shuffle(parts)
        label = chance.choice(["joy", "fear", "joy|fear"])
        rows.append({"id": str(number), "text": "".join(parts).strip(), "label": label})
    columns = chance.choice(LAYOUTS)
    return [{column: row[column] for column in columns} for row in rows]


def by_csv(rows, delimiter, chance):
    text, end = io.StringIO(newline=""), chance.choice(["\r\n", "\n"])
    quoting = chance.choice([csv.QUOTE_MINIMAL, csv.QUOTE_MINIMAL, csv.QUOTE_ALL])
    writer = csv.DictWriter(text, rows[0], delimiter=delimiter, quoting=quoting, lineterminator=end)
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def by_pandas(rows, delimiter, chance):
    return pd.DataFrame(rows).to_csv(sep=delimiter, index=chance.random() < 0.3)


def by_polars(rows, delimiter, chance):
    style = chance.choice(["necessary", "necessary", "always", "non_numeric"])
    return pl.DataFrame(rows).write_csv(separator=delimiter, quote_style=style)


def by_r(rows, delimiter, chance):
    """As write.csv and write.csv2: row names, and quotes around every string."""
    text = io.StringIO(newline="")
    writer = csv.writer(
        text, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n"
    )
    writer.writerow(["", *rows[0]])
    for number, row in enumerate(rows, 1):
        writer.writerow([str(number), *(int(v) if k == "id" else v for k, v in row.items())])
    return text.getvalue()


def by_excel(rows, delimiter, chance):
    """CRLF between the rows, and a line feed for any break in a cell."""
    plain = [{k: re.sub(r"\r+\n?", "\n", v) for k, v in row.items()} for row in rows]
    writer = csv.DictWriter(text := io.StringIO(newline=""), rows[0], delimiter=delimiter)
    writer.writeheader()
    writer.writerows(plain)
    return text.getvalue()


CSV = [("a.csv", ","), ("a.csv", ";")]
TABS = [("a.csv", "|"), ("a.tsv", "\t"), ("a.txt", "\t")]


def delimited(write, kinds):
    def saved(rows, chance):
        name, delimiter = chance.choice(kinds)
        return name, write(rows, delimiter, chance)

    return saved


def as_json(rows, chance):
    orient = chance.choice(["records", "columns", "split", "table", "lines"])
    frame, escaped = pd.DataFrame(rows), chance.random() < 0.5
    if orient == "lines":
        return "a.jsonl", frame.to_json(orient="records", lines=True, force_ascii=escaped)
    return "a.json", frame.to_json(orient=orient, force_ascii=escaped, indent=chance.choice([0, 2]))


def as_workbook(rows, chance):
    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True, "strings_to_formulas": False}) as book:
        sheet = book.add_worksheet()
        for number, cells in enumerate([rows[0], *(row.values() for row in rows)]):
            sheet.write_row(number, 0, list(cells))
    return "a.xlsx", content.getvalue()


def as_parquet(rows, chance):
    content = io.BytesIO()
    pl.DataFrame(rows).write_parquet(content)
    return "a.parquet", content.getvalue()


DELIMITED = {"csv": by_csv, "pandas": by_pandas, "polars": by_polars, "r": by_r, "excel": by_excel}
WRITERS = {
    **{name: delimited(write, CSV) for name, write in DELIMITED.items()},
    **{f"{name}-tabs": delimited(write, TABS) for name, write in DELIMITED.items()},
    "json": as_json,
    "workbook": as_workbook,
    "parquet": as_parquet,
}


def outcome(folder, writer, seed):
    chance = random.Random(seed)
    encoding = chance.choice(ENCODINGS)
    rows = random_corpus(chance, WORDS + EMOJIS * (encoding != "cp1252"))
    if not all(row["text"] for row in rows):
        return "skipped"
    name, content = WRITERS[writer](rows, chance)
    try:
        corpus = read(
            folder, name, content.encode(encoding) if isinstance(content, str) else content
        )
    except UserError as error:
        assert writer.endswith("-tabs"), (seed, content, error)
        return "refused"
    texts = [re.sub(r"\r+\n?", "\n", row["text"]) for row in rows]
    labels = [" ".join(sorted(row.get("label", "?").split("|"))) for row in rows]
    assert (corpus.items["text"].to_list(), labels_of(corpus)) == (texts, labels), (seed, content)
    return "equal"


@pytest.mark.parametrize("writer", WRITERS)
def test_a_random_corpus_comes_back_equal(tmp_path, writer):
    outcomes = Counter(outcome(tmp_path, writer, seed) for seed in range(200))
    assert outcomes["equal"] >= (180 if writer.endswith("-tabs") else 195), outcomes
