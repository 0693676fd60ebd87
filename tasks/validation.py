"""The Great Expectations suites that gate corpora and predictions. They run inside Postgres."""

import math
from typing import Any

from ..core.corpus_spec import Expected
from ..core.errors import UserError
from ..core.gates import Expectation, Suite
from ..core.results import Result
from ..core.wording import without_negatives
from ..db import corpora, evaluations, validations
from ..db.answers import storable
from ..db.connection import engine
from ..db.corpora import Version
from ..db.embedded import EmbeddedPostgres
from ..db.evaluations import Evaluation
from ..db.predictions import refresh_statistics
from ..jobs.runs import run_id
from ..jobs.suites import run_suite
from ..runtime.own_server import run_on_server
from ..runtime.prefect_runs import task
from ..runtime.progress import log
from ..runtime.settings import Settings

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
_FAILURES = "{} fail"
_UNANSWERED = "{} have none; --least-coverage 0 scores them as no emotion"
_HAS_NEGATIVES = "every emotion is labelled absent in some scored text"
_SUM = "ExpectColumnSumToBeBetween"
# A longer validation would hold up those of other runs, and go on after its own is stopped.
_MOST_TEXTS_FOR_THE_SERVER = 100_000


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
    expected = Expected.model_validate(version.source.get("expect", {}))
    rules = {
        "there are texts": _expect("ExpectTableRowCountToBeBetween", min_value=1),
        "every id is unique": _expect(
            "ExpectColumnUniqueValueCountToBeBetween", column="item_id", min_value=version.texts
        ),
    } | {
        rule: _expect("ExpectColumnValuesToBeInSet", _FAILURES, column=name, value_set=[True])
        for name, rule in _ITEM_RULES.items()
    }
    if texts := expected.texts:
        rules[f"there are {texts} texts"] = _expect("ExpectTableRowCountToEqual", value=texts)
    counts = [(f"texts in {name}", count) for name, count in expected.splits.items()]
    counts += [(f"texts with {name}", count) for name, count in expected.emotions.items()]
    for place, (name, count) in enumerate(counts):
        rules[f"there are {count} {name}"] = _expect(
            _SUM, column=f"counted_{place}", min_value=count, max_value=count
        )
    rows = validations.corpus_rows(version, list(expected.splits), list(expected.emotions))
    is_long = version.texts > _MOST_TEXTS_FOR_THE_SERVER
    reason = _run(Suite(rows=rows, rules=rules), version.id, None, is_long)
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
    lacking = validations.emotions_without_negatives(version)
    rules = {_HAS_NEGATIVES: _expect(_SUM, _FAILURES, column="lacking", max_value=0)}
    rows = validations.constant_row({"lacking": len(lacking)})
    if _run(Suite(rows=rows, rules=rules), version.id, None):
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
    refresh_statistics()
    n = len(evaluation.sample)
    rules = {
        f"all {n} texts have a prediction": _expect(_SUM, column="texts", min_value=n, max_value=n)
    }
    rules |= {
        rule: _expect(_SUM, _FAILURES, column=name, max_value=0)
        for name, rule in _PREDICTION_RULES.items()
    }
    if least_coverage:
        counted = evaluation.n or n
        rule = f"at least {least_coverage:.0%} of the {counted} texts have a readable answer"
        allowed = counted - math.ceil(round(least_coverage * counted, 6))
        rules[rule] = _expect(_SUM, _UNANSWERED, column="unanswered", max_value=allowed)
    rows = validations.prediction_tally(evaluation, _PREDICTION_RULES)
    reason = _run(Suite(rows=rows, rules=rules), evaluation.version_id, evaluation.id)
    evaluations.hold_back(evaluation.id, "rejected" if reason else "pending", reason)
    return reason


def _expect(kind: str, observed: str = "found {}", **arguments: Any) -> Expectation:
    return Expectation(kind=kind, arguments=arguments, observed=observed)


def _run(
    suite: Suite, version_id: int, evaluation_id: int | None, is_long: bool = False
) -> str | None:
    """The workspace's server has Great Expectations loaded. Where it cannot help, we load it."""
    settings, url = Settings(), engine().url
    may_delegate = not is_long and url == EmbeddedPostgres(settings).url()
    checks = (may_delegate and run_on_server(suite, settings)) or run_suite(suite, url)
    validations.store_checks(version_id, evaluation_id, checks, run_id())
    failed = [f"expected that {c.expectation} ({c.observed})" for c in checks if not c.success]
    return "; ".join(sorted(failed)) or None
