"""`make behaviour`: whether a detector gets plain, negated and neutral sentences right.

The sentences of `plain-sentences.csv` are model-written and model-labelled. They are a test set:
no detector may be trained or tuned on them, or on paraphrases of them.
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import polars as pl

import affectbench
from affectbench.core.labels import NEUTRAL
from harness import Row, print_table

SENTENCES = Path(__file__).with_name("plain-sentences.csv")
CHECKS = {
    "plain": ("A plain statement's emotion has the top score", 90),
    "negated": ("A negated emotion is not predicted", 85),
    "neutral": ("A neutral sentence gets no emotion", 85),
}


def judged(detector: str, sentences: pl.DataFrame) -> pl.DataFrame:
    """Add `is_right` to the sentences of one language."""
    found = affectbench.load(detector, sentences["language"][0]).predict(sentences["text"])
    results = []
    for sentence, row in zip(
        sentences.iter_rows(named=True), found.iter_rows(named=True), strict=True
    ):
        scores = {name[6:]: score for name, score in row.items() if name.startswith("score_")}
        predicted = set(row["predicted_labels"].split("|")) - {NEUTRAL}
        own_score = scores.pop(sentence["emotion"], float("-inf"))
        outcomes = {
            "plain": own_score > max(scores.values()),
            "negated": sentence["emotion"] not in predicted,
            "neutral": not predicted,
        }
        results.append(outcomes[sentence["kind"]])
    return sentences.with_columns(is_right=pl.Series(results))


def rows(detector: str) -> Iterator[Row]:
    by_language = pl.read_csv(SENTENCES).partition_by("language")
    results = pl.concat(judged(detector, sentences) for sentences in by_language)
    for kind, (work, target) in CHECKS.items():
        own = results.filter(kind=kind)
        rates = own.group_by("language", maintain_order=True).agg(pl.col("is_right").mean())
        note = ", ".join(f"{language} {rate:.0%}" for language, rate in rates.rows())
        yield Row(f"{work}, % of {len(own)}", 100 * own["is_right"].mean(), target, note, True)


if __name__ == "__main__":
    sys.exit(print_table(rows(sys.argv[1] if sys.argv[1:] else "ready")))
