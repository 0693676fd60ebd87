"""The Great Expectations suites that gate corpora and predictions. They run inside Postgres."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any
from uuid import uuid4

from ..core.corpus_spec import Expected
from ..core.errors import UserError
from ..core.results import Result
from ..core.wording import without_negatives
from ..db import corpora, evaluations, validations
from ..db.answers import storable
from ..db.corpora import Version
from ..db.evaluations import Evaluation
from ..db.predictions import refresh_statistics
from ..jobs.runs import run_id
from ..runtime.prefect_runs import task
from ..runtime.progress import log

_ITEM_RULES = {
    "has_text": "every text has content",
    "known_split": "every split is train, dev or test",
    "right_width": "every text has a place for each emotion",
    "one_label": "no text of a single-label corpus has two labels",
}
_PREDICTION_RULES = {
    "right_width": "every prediction has a score and a label for each emotion",
    "finite_scores": "every score is a finite number",
    "known_status": "every status is a known one",
    "empty_if_unreadable": "no unreadable answer predicts an emotion",
}
_FAILURES = {"observed": "{} fail"}
_UNANSWERED = {"observed": "{} have none; --least-coverage 0 scores them as no emotion"}
_HAS_NEGATIVES = "every emotion is labelled absent in some scored text"


@task("validate {version.corpus}")
def validate_corpus(version: Version) -> Version:
    """Makes a valid version the current one, and returns the one that then is."""
    if version.status != "valid" and (reason := _corpus_fault(version)):
        raise UserError(f"{version.corpus} failed validation: {reason}.")
    current = corpora.current_version(version.corpus)
    if version.is_sample and current and not current.is_sample:
        log.warning("%s keeps its full version; a sample does not replace it", version.corpus)
        return current
    corpora.make_current(version)
    return version


def _corpus_fault(version: Version) -> str | None:
    """Returns why the corpus is rejected, or None."""
    from great_expectations.expectations import ExpectColumnSumToBeBetween as Sum

    expected = Expected.model_validate(version.source.get("expect", {}))
    suite: dict[str, Any] = {
        "there are texts": Sum(column="texts", min_value=1),
        "every id is unique": Sum(column="ids", min_value=version.texts),
    } | {rule: Sum(column=name, max_value=0, meta=_FAILURES) for name, rule in _ITEM_RULES.items()}
    if texts := expected.texts:
        suite[f"there are {texts} texts"] = Sum(column="texts", min_value=texts, max_value=texts)
    counts = [(f"texts in {name}", count) for name, count in expected.splits.items()]
    counts += [(f"texts with {name}", count) for name, count in expected.emotions.items()]
    for place, (name, count) in enumerate(counts):
        suite[f"there are {count} {name}"] = Sum(
            column=f"counted_{place}", min_value=count, max_value=count
        )
    rows = validations.corpus_tally(version, _ITEM_RULES, [*expected.splits], [*expected.emotions])
    reason = _run(suite, rows, version.id, None)
    validations.mark_version(version.id, reason)
    return reason


@task("validate the labels of {version.corpus}")
def validate_labels(version: Version) -> None:
    """Refuses labels on which always saying yes is perfect. A model's sample may be so by chance."""
    if (
        version.is_sample
        or not version.emotions
        or validations.has_passed(version.id, _HAS_NEGATIVES)
    ):
        return
    from great_expectations.expectations import ExpectColumnSumToBeBetween as Sum

    lacking = validations.emotions_without_negatives(version)
    suite = {_HAS_NEGATIVES: Sum(column="lacking", max_value=0, meta=_FAILURES)}
    rows = validations.constant_row({"lacking": len(lacking)})
    if _run(suite, rows, version.id, None):
        raise UserError(f"{version.corpus} failed validation. {without_negatives(lacking)}")


@task("validate {evaluation.detector}")
def validate_predictions(evaluation: Evaluation, result: Result) -> bool:
    """Whether they are new, and fit to be scored. A fault goes into `result`."""
    name = evaluation.detector
    if name in result:
        reason = result.failed.get(name) or result.left_out[name]
        evaluations.hold_back(evaluation.id, "pending", storable(reason))
        return False
    if evaluation.status == "published":
        return False
    if fault := _predictions_fault(evaluation, result.least_coverage):
        result.failed[name] = f"Its predictions failed validation: {fault}."
    return not fault


def _predictions_fault(evaluation: Evaluation, least_coverage: float) -> str | None:
    """Returns why the predictions are rejected, or None."""
    from great_expectations.expectations import ExpectColumnSumToBeBetween as Sum

    refresh_statistics()
    n = len(evaluation.sample)
    suite = {f"all {n} texts have a prediction": Sum(column="texts", min_value=n, max_value=n)}
    suite |= {
        rule: Sum(column=name, max_value=0, meta=_FAILURES)
        for name, rule in _PREDICTION_RULES.items()
    }
    if least_coverage:
        counted = evaluation.n or n
        rule = f"at least {least_coverage:.0%} of the {counted} texts have a readable answer"
        allowed = counted - math.ceil(round(least_coverage * counted, 6))
        suite[rule] = Sum(column="unanswered", max_value=allowed, meta=_UNANSWERED)
    rows = validations.prediction_tally(evaluation, _PREDICTION_RULES)
    reason = _run(suite, rows, evaluation.version_id, evaluation.id)
    evaluations.hold_back(evaluation.id, "rejected" if reason else "pending", reason)
    return reason


@cache
def _data_source() -> Any:
    import great_expectations as gx
    from great_expectations.data_context.types.base import ProgressBarsConfig

    # A file context would write the database's password to disk.
    context = gx.get_context(mode="ephemeral")
    context.variables.progress_bars = ProgressBarsConfig(globally=False)
    return context.data_sources.add_postgres("warehouse", **validations.connection_options())


@contextmanager
def _batch(query: str) -> Iterator[Any]:
    source, name = _data_source(), uuid4().hex
    asset = source.add_query_asset(name, query)
    try:
        yield asset.add_batch_definition_whole_table("all").get_batch()
    finally:
        source.delete_asset(name)


def _run(
    suite: dict[str, Any], rows: str, version_id: int, evaluation_id: int | None
) -> str | None:
    import great_expectations as gx

    for rule, expectation in suite.items():
        # Results come back in another order.
        expectation.meta = {"observed": "found {}", "rule": rule} | (expectation.meta or {})
    with _batch(rows) as batch:
        outcome = batch.validate(gx.ExpectationSuite("gate", list(suite.values())))
    checks = []
    for result in outcome.results:
        if not result.result:
            # A check that could not run says nothing about the data, so nothing is recorded.
            raise UserError("The database could not run a validation. Run the command again.")
        meta = result.expectation_config.meta
        count = result.result.get("unexpected_count", result.result.get("observed_value"))
        observed = meta["observed"].format(count)
        checks.append(
            {"expectation": meta["rule"], "success": result.success, "observed": observed}
        )
    validations.store_checks(version_id, evaluation_id, checks, run_id())
    failed = [
        f"expected that {c['expectation']} ({c['observed']})" for c in checks if not c["success"]
    ]
    return "; ".join(sorted(failed)) or None
