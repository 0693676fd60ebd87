"""The Great Expectations suites that gate corpora and predictions. They run inside Postgres."""

import math

from ..benchmarking.result import BenchmarkResult
from ..core.errors import UserError
from ..core.wording import without_negatives
from ..corpora.queries import versions
from ..corpora.queries.versions import CorpusVersion
from ..corpora.spec import Expected
from ..db.connection import engine
from ..db.embedded import EmbeddedPostgres
from ..detection.queries import evaluations
from ..detection.queries.answers import storable
from ..detection.queries.evaluations import Evaluation
from ..detection.queries.predictions import refresh_statistics
from ..runs.decorators import task
from ..runs.run import run_id
from ..validation.queries import checks as validations
from ..validation.runner import run_on_server, run_suite
from ..validation.suite import Expectation, Suite
from ..workspace.progress import log
from ..workspace.settings import Settings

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


@task("validate {version.corpus}")
def validate_corpus(version: CorpusVersion) -> CorpusVersion:
    """Makes a valid version the current one, and returns the one that then is."""
    if version.status != "valid" and (reason := _corpus_fault(version)):
        raise UserError(f"{version.corpus} failed validation: {reason}.")
    with versions.corpus_lock(version.corpus):
        current = versions.current_version(version.corpus)
        if version.is_sample and current and not current.is_sample:
            log.warning("%s keeps its full version; a sample does not replace it", version.corpus)
            return current
        versions.make_current(version)
    return version


def _corpus_fault(version: CorpusVersion) -> str | None:
    """Returns why the corpus is rejected, or None."""
    expected = Expected.model_validate(version.source.get("expect", {}))
    rules = {
        "there are texts": _sum("texts", least=1),
        "every id is unique": _sum("ids", least=version.texts),
    } | {rule: _sum(name, most=0, observed=_FAILURES) for name, rule in _ITEM_RULES.items()}
    if texts := expected.texts:
        rules[f"there are {texts} texts"] = _sum("texts", texts, texts)
    counts = [(f"texts in {name}", count) for name, count in expected.splits.items()]
    counts += [(f"texts with {name}", count) for name, count in expected.emotions.items()]
    for place, (name, count) in enumerate(counts):
        rules[f"there are {count} {name}"] = _sum(f"counted_{place}", count, count)
    rows = validations.corpus_tally(version, _ITEM_RULES, [*expected.splits], [*expected.emotions])
    reason = _run(Suite(rows=rows, rules=rules), version.id, None)
    validations.mark_version(version.id, reason)
    return reason


@task("validate the labels of {version.corpus}")
def validate_labels(version: CorpusVersion) -> None:
    """Refuses labels on which always saying yes is perfect. A model's sample may be so by chance."""
    if (
        version.is_sample
        or not version.emotions
        or validations.has_passed(version.id, _HAS_NEGATIVES)
    ):
        return
    lacking = validations.emotions_without_negatives(version)
    rules = {_HAS_NEGATIVES: _sum("lacking", most=0, observed=_FAILURES)}
    rows = validations.constant_row({"lacking": len(lacking)})
    if _run(Suite(rows=rows, rules=rules), version.id, None):
        raise UserError(f"{version.corpus} failed validation. {without_negatives(lacking)}")


@task("validate {evaluation.detector}")
def validate_predictions(evaluation: Evaluation, result: BenchmarkResult) -> bool:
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
    rules = {f"all {n} texts have a prediction": _sum("texts", n, n)}
    rules |= {
        rule: _sum(name, most=0, observed=_FAILURES) for name, rule in _PREDICTION_RULES.items()
    }
    if least_coverage:
        counted = evaluation.n or n
        rule = f"at least {least_coverage:.0%} of the {counted} texts have a readable answer"
        allowed = counted - math.ceil(round(least_coverage * counted, 6))
        rules[rule] = _sum("unanswered", most=allowed, observed=_UNANSWERED)
    rows = validations.prediction_tally(evaluation, _PREDICTION_RULES)
    reason = _run(Suite(rows=rows, rules=rules), evaluation.version_id, evaluation.id)
    evaluations.hold_back(evaluation.id, "rejected" if reason else "pending", reason)
    return reason


def _sum(
    column: str, least: int | None = None, most: int | None = None, observed: str = "found {}"
) -> Expectation:
    arguments = {"column": column, "min_value": least, "max_value": most}
    return Expectation(kind="ExpectColumnSumToBeBetween", arguments=arguments, observed=observed)


def _run(suite: Suite, version_id: int, evaluation_id: int | None) -> str | None:
    """The workspace's server has Great Expectations loaded. Where it cannot help, we load it."""
    settings, url = Settings(), engine().url
    may_delegate = url == EmbeddedPostgres(settings).url()
    checks = (may_delegate and run_on_server(suite, settings)) or run_suite(suite, url)
    validations.store_checks(version_id, evaluation_id, checks, run_id())
    failed = [f"expected that {c.expectation} ({c.observed})" for c in checks if not c.success]
    return "; ".join(sorted(failed)) or None
