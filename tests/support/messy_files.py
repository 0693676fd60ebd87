"""Seeded corpora in which what decides the reading shows only in a few rows, mostly late ones."""

import csv
import json
import random

import polars as pl

EMOTIONS = ["anger", "joy", "fear"]
WORDS = [
    "sol",
    "chuva",
    "casa",
    "rua",
    "gato",
    "livro",
    "mar",
    "pão",
    "noite",
    "café",
    "trem",
    "luz",
]
LATE_CELLS = [
    {"text": ""},
    {"text": 'duas\nlinhas, "citadas"\r\ne um \0'},
    {"id": "1.0"},
    {"id": "x7"},
    {"id": " "},
    {"id": "1.2E+17"},
    {"note": "só aqui"},
    {"note": "\0"},
    {"note": "1"},
    {"Texto": "outro"},
    {"author": ""},
    {"split": "dev"},
    {"split": "someday"},
    {"label": "sadness"},
    {"label": "joy|anger"},
    {"label": "neutral"},
    {"label": "gloom"},
    {"label": '{"joy": 1, "fear": 0}'},
    {"label": ""},
    {"joy": ""},
    {"joy": "3"},
    {"surprise": "1"},
    {"annotator": "cris"},
]
OPTIONS = [
    {"group_column": "author"},
    {"where": "author <> 'a1'"},
    {"where": "length(text) >= avg(length(text))"},
    {"where": "nothing = 'x'"},
    {"min_words": 9},
    {"drop_labels": ["joy"]},
    {"drop_labels": ["joy"], "where": "text = 'none'"},
    {"require_emotion": True},
    {"merge_splits": True},
    {"replace": {"sol": "lua"}},
    {"row_numbers": True},
    {"blanks": "absent"},
    {"present_from": 1},
    {"each_file": "annotator"},
    {"annotator_columns": ["label", "second"]},
    {"label_columns": ["label", "second"], "combine": "any"},
]


def messy_records(chance, count=24):
    """With copies, near-copies and cut-off copies of early texts among the late ones."""
    texts = [" ".join(chance.choices(WORDS, k=chance.randint(6, 14))) for _ in range(count)]
    for at, form in enumerate(("{}", "RT @ana: {}", "{:.45}…"), 1):
        texts[-2 * at] = form.format(texts[at])
    columns = {
        "id": lambda at: f"{at + 1}.0",
        "split": lambda at: "test" if at > count - 5 else "train",
        "author": lambda at: f"a{at % 7}",
        "second": lambda at: chance.choice(EMOTIONS),
    }
    if chance.random() < 0.6:
        columns["label"] = lambda at: chance.choice(EMOTIONS)
    elif chance.random() < 0.7:
        columns |= {emotion: lambda at: chance.choice("01") for emotion in EMOTIONS}
    columns = {name: cell for name, cell in columns.items() if chance.random() < 0.8}
    return [
        {"text": text} | {name: cell(at) for name, cell in columns.items()}
        for at, text in enumerate(texts)
    ]


def write_records(path, records):
    columns = list(dict.fromkeys(name for record in records for name in record))
    if path.suffix == ".parquet":
        pl.DataFrame(records, dict.fromkeys(columns, pl.String)).write_parquet(path)
        return
    with path.open("w", encoding="utf-8", newline="") as file:
        if path.suffix == ".jsonl":
            file.writelines(json.dumps(record) + "\n" for record in records)
        else:
            writer = csv.DictWriter(file, columns, delimiter="," if path.suffix == ".csv" else "\t")
            writer.writeheader()
            writer.writerows(records)


def messy_fields(seed, folder):
    """Writes one to three files, which may overlap or reuse ids, and gives their spec's fields."""
    chance = random.Random(seed)
    records = messy_records(chance)
    late = [LATE_CELLS[seed % len(LATE_CELLS)], *chance.sample(LATE_CELLS, seed % 2)]
    for cells in late:
        chance.choice(records[-8:]).update(cells)
    parts = chance.choice(
        [
            [records],
            [records],
            [records[:14], records[9:]],
            [records[:8], records[8:16], records[16:] + records[:2]],
            [
                records[:12],
                [
                    b | {"id": a["id"]} if "id" in a else b
                    for a, b in zip(records, records[12:], strict=False)
                ],
            ],
        ]
    )
    endings = chance.choices([".csv", ".tsv", ".txt", ".jsonl", ".parquet"], k=len(parts))
    files = [folder / f"{seed}-day{at}{ending}" for at, ending in enumerate(endings)]
    for path, part in zip(files, parts, strict=True):
        write_records(path, part)
    options = chance.choice(OPTIONS) if chance.random() < 0.7 else {}
    return {"name": "messy", "language": "pt", "files": list(map(str, files))} | options
