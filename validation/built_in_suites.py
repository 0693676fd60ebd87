"""The suites that every corpus, its labels and a detector's predictions must pass.

The rules' wording is stored, and `report/words/` translates it by matching it.
"""

import math

from ..core.detections import STATUSES
from ..core.options import option
from ..corpora.columns import MAX_ID_CHARACTERS
from ..corpora.expected import Expected
from ..corpora.queries.contents import open_version
from ..corpora.queries.versions import CorpusVersion
from ..detection.queries.evaluations import Evaluation
from .queries import rows
from .suite import Expectation, Suite, expect

NEGATIVES_RULE = "every emotion is labelled absent in some scored text"


def corpus_suites(version: CorpusVersion) -> list[Suite]:
    """Return the suites of a corpus version. Items that an earlier version passed are left out."""
    expected = Expected.model_validate(version.source.get("expect", {}))
    with open_version(version) as contents:
        keys = contents.keys
        new_keys = rows.unchecked_keys(contents)
        checked_keys = rows.with_same_ids(contents, new_keys) if len(new_keys) else new_keys

    rules = {"there are texts": expect("table_row_count_to_be_between", min_value=1)}
    if expected.texts:
        exactly = expect("table_row_count_to_equal", value=expected.texts)
        rules[f"there are {expected.texts} texts"] = exactly
    for split, count in expected.splits.items():
        rules[f"there are {count} texts in {split}"] = _sum_equals(f"in_{split}", count)
    flags = {f"in_{split}": rows.split_flag(split) for split in expected.splits}
    suites = [
        Suite(title=title(version, "all texts"), rows=rows.item_rows(keys, flags), rules=rules)
    ]

    if len(checked_keys):
        query = rows.item_rows(checked_keys)
        suites.append(Suite(title=title(version, "new texts"), rows=query, rules=_item_rules()))
    if version.emotions or expected.emotions:
        suites.append(_label_suite(version, expected))
    return suites


def title(version: CorpusVersion, subject: str) -> str:
    """Return a suite's heading in the Data Docs."""
    return f"{version.corpus}, version {version.version}, {subject}"


def least_count(ratio: float, total: int) -> int:
    """Return the smallest whole number that is at least `ratio` times `total`."""
    # Rounding first keeps a product such as 0.07 * 100 from being rounded up to 8.
    return math.ceil(round(ratio * total, 6))


def _item_rules() -> dict[str, Expectation]:
    return {
        "every id is unique": expect("column_values_to_be_unique", column="id"),
        f"every id has 1 to {MAX_ID_CHARACTERS} characters": expect(
            "column_value_lengths_to_be_between",
            column="id",
            min_value=1,
            max_value=MAX_ID_CHARACTERS,
        ),
        "no text is missing": expect("column_values_to_not_be_null", column="text"),
        "every text has content": expect(
            "column_values_to_be_between", column="words", min_value=1
        ),
        "every split is train, dev or test": expect(
            "column_values_to_be_in_set", column="split", value_set=["train", "dev", "test"]
        ),
    }


def _label_suite(version: CorpusVersion, expected: Expected) -> Suite:
    rules = {
        "every text has a place for each emotion": expect(
            "column_values_to_be_in_set", column="places", value_set=[len(version.emotions)]
        )
    }
    if version.single_label:
        rules["no text of a single-label corpus has two labels"] = expect(
            "column_values_to_be_between", column="labels", max_value=1
        )
    counted = {f"emotion_{number}": name for number, name in enumerate(expected.emotions, 1)}
    for column, emotion in counted.items():
        count = expected.emotions[emotion]
        rules[f"there are {count} texts with {emotion}"] = _sum_equals(column, count)
    return Suite(
        title=title(version, "labels"), rows=rows.label_rows(version, counted), rules=rules
    )


def negatives_suite(version: CorpusVersion) -> Suite:
    """Return the suite that refuses labels on which always predicting an emotion would be perfect."""
    rules = {NEGATIVES_RULE: _is_true("has_negatives")}
    return Suite(title=title(version, "emotions"), rows=rows.emotion_rows(version), rules=rules)


def prediction_suites(
    version: CorpusVersion, evaluation: Evaluation, least_coverage: float, are_probabilities: bool
) -> list[Suite]:
    """Return the suite of an evaluation's predictions, unless all have passed with an earlier version.

    Args:
        version: The evaluation's corpus version.
        evaluation: The evaluation.
        least_coverage: The share of the texts that must have a readable answer.
        are_probabilities: Whether the detector's scores must lie between 0 and 1.
    """
    texts = len(evaluation.selection)
    rules = {
        f"all {texts} texts have a prediction": expect(
            "column_values_to_not_be_null", "{} have none", column="status"
        ),
        "every prediction has a score and a label for each emotion": _is_true("right_width"),
        "every score is a finite number": _is_true("finite_scores"),
        "every status is a known one": expect(
            "column_values_to_be_in_set", column="status", value_set=list(STATUSES)
        ),
        "no unreadable answer predicts an emotion": _is_true("empty_if_unreadable"),
    }
    if are_probabilities:
        between = "column_values_to_be_between"
        rules["no score is below 0"] = expect(between, column="lowest_score", min_value=0)
        rules["no score is above 1"] = expect(between, column="highest_score", max_value=1)
    if least_coverage:
        counted = evaluation.n or texts
        required = least_count(least_coverage, counted)
        rule = f"at least {least_coverage:.0%} of the {counted} texts have a readable answer"
        observed = f"{{}} have none; {option('least_coverage', 0)} scores them as no emotion"
        rules[rule] = expect(
            "column_sum_to_be_between", observed, column="unanswered", max_value=counted - required
        )
    heading = title(version, f"predictions of {evaluation.detector}")
    query = rows.prediction_rows(evaluation)
    return [Suite(title=heading, rows=query, rules=rules)] if query else []


def _is_true(column: str) -> Expectation:
    return expect("column_values_to_be_in_set", column=column, value_set=[True])


def _sum_equals(column: str, count: int) -> Expectation:
    return expect("column_sum_to_be_between", column=column, min_value=count, max_value=count)
