"""The gates that a corpus, its labels and a detector's predictions must pass to be scored.

Each gate counts rule violations in Postgres, checks the counts with a Great Expectations suite, and
stores the checks. The rules' wording is stored too, and `report/words/` translates it by matching it.
"""

import math
from uuid import UUID

from ..core.errors import UserError
from ..core.options import option
from ..core.wording import no_negatives_message
from ..corpora.queries import versions
from ..corpora.queries.versions import CorpusVersion
from ..corpora.spec import Expected
from ..db.connection import engine
from ..db.embedded import EmbeddedPostgres
from ..detection.problems import Problems
from ..detection.queries import evaluations
from ..detection.queries.answers import storable
from ..detection.queries.evaluations import Evaluation
from ..detection.queries.predictions import refresh_statistics
from ..workspace.progress import log
from ..workspace.settings import Settings
from .queries import checks
from .runner import run_on_server, run_suite
from .suite import Expectation, Suite

# The keys name the conditions in `queries/checks.py`, and the columns of store.prediction_checks.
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
_NEGATIVES_RULE = "every emotion is labelled absent in some scored text"


def admit_corpus(version: CorpusVersion, run_id: UUID | None) -> CorpusVersion:
    """Validate a version and make it its corpus's current one.

    A partial version does not replace a full one.

    Returns:
        The version that is current afterwards.
    """
    if version.status != "valid":
        reason = _check_corpus(version, run_id)
        if reason:
            raise UserError(f"{version.corpus} failed validation: {reason}.")
    with versions.corpus_lock(version.corpus):
        current = versions.current_version(version.corpus)
        if version.is_sample and current and not current.is_sample:
            log.warning("%s keeps its full version; a sample does not replace it", version.corpus)
            return current
        versions.make_current(version)
    return version


def _check_corpus(version: CorpusVersion, run_id: UUID | None) -> str | None:
    """Mark a version as valid or rejected, and return the reason for a rejection."""
    rules = {
        "there are texts": _expect_count("texts", minimum=1),
        "every id is unique": _expect_count("ids", minimum=version.texts),
    }
    rules |= {rule: _expect_no_violations(column) for column, rule in _ITEM_RULES.items()}

    expected = Expected.model_validate(version.source.get("expect", {}))
    if expected.texts:
        rules[f"there are {expected.texts} texts"] = _expect_exactly("texts", expected.texts)
    subsets = [(f"texts in {split}", count) for split, count in expected.splits.items()]
    subsets += [(f"texts with {emotion}", count) for emotion, count in expected.emotions.items()]
    for index, (subset, count) in enumerate(subsets):
        rules[f"there are {count} {subset}"] = _expect_exactly(f"counted_{index}", count)

    rows = checks.corpus_tally(version, list(expected.splits), list(expected.emotions))
    reason = _run_and_record(Suite(rows=rows, rules=rules), version.id, run_id)
    checks.mark_version(version.id, reason)
    return reason


def check_labels(version: CorpusVersion, run_id: UUID | None) -> None:
    """Refuse labels on which always predicting an emotion would be perfect.

    A partial version is exempt, since it may lack an emotion's negatives by chance.
    """
    if version.is_sample or not version.emotions or checks.has_passed(version.id, _NEGATIVES_RULE):
        return
    lacking = checks.emotions_without_negatives(version)
    suite = Suite(
        rows=checks.constant_row({"lacking": len(lacking)}),
        rules={_NEGATIVES_RULE: _expect_no_violations("lacking")},
    )
    if _run_and_record(suite, version.id, run_id):
        raise UserError(f"{version.corpus} failed validation. {no_negatives_message(lacking)}")


def admit_predictions(
    evaluation: Evaluation, problems: Problems, least_coverage: float, run_id: UUID | None
) -> bool:
    """Return whether an evaluation is valid and not yet published, so that it should be scored.

    Args:
        evaluation: The evaluation whose predictions to validate.
        problems: The run's failed and left-out detectors. One that is listed stays pending, and one
            that fails validation is added.
        least_coverage: The share of the texts that must have a readable answer.
        run_id: The run to record the checks under.
    """
    name = evaluation.detector
    if name in problems:
        reason = problems.failed.get(name) or problems.left_out[name]
        evaluations.mark_unpublished(evaluation.id, "pending", storable(reason))
        return False
    if evaluation.status == "published":
        return False
    reason = _check_predictions(evaluation, least_coverage, run_id)
    if reason:
        problems.failed[name] = f"Its predictions failed validation: {reason}."
    return not reason


def _check_predictions(
    evaluation: Evaluation, least_coverage: float, run_id: UUID | None
) -> str | None:
    """Mark an evaluation as pending or rejected, and return the reason for a rejection."""
    refresh_statistics()
    texts = len(evaluation.selection)
    rules = {f"all {texts} texts have a prediction": _expect_exactly("texts", texts)}
    rules |= {rule: _expect_no_violations(column) for column, rule in _PREDICTION_RULES.items()}
    if least_coverage:
        counted = evaluation.n or texts
        # Rounding first keeps a product such as 0.07 * 100 from being rounded up to 8.
        required = math.ceil(round(least_coverage * counted, 6))
        rule = f"at least {least_coverage:.0%} of the {counted} texts have a readable answer"
        observed = f"{{}} have none; {option('least_coverage', 0)} scores them as no emotion"
        rules[rule] = _expect_count("unanswered", maximum=counted - required, observed=observed)
    suite = Suite(rows=checks.prediction_tally(evaluation, list(_PREDICTION_RULES)), rules=rules)
    reason = _run_and_record(suite, evaluation.version_id, run_id, evaluation_id=evaluation.id)
    evaluations.mark_unpublished(evaluation.id, "rejected" if reason else "pending", reason)
    return reason


def _expect_count(
    column: str, minimum: int | None = None, maximum: int | None = None, observed: str = "found {}"
) -> Expectation:
    arguments = {"column": column, "min_value": minimum, "max_value": maximum}
    return Expectation(kind="ExpectColumnSumToBeBetween", arguments=arguments, observed=observed)


def _expect_exactly(column: str, count: int) -> Expectation:
    return _expect_count(column, minimum=count, maximum=count)


def _expect_no_violations(column: str) -> Expectation:
    return _expect_count(column, maximum=0, observed="{} fail")


def _run_and_record(
    suite: Suite, version_id: int, run_id: UUID | None, evaluation_id: int | None = None
) -> str | None:
    """Run a suite and store its checks. Return a description of the failed ones, if there are any.

    Great Expectations is slow to import, so the workspace's server, which has it loaded, runs the
    suite if it can. Otherwise this process does.
    """
    settings = Settings()
    url = engine().url
    results = None
    if url == EmbeddedPostgres(settings).url():
        results = run_on_server(suite, settings)
    results = results or run_suite(suite, url)
    checks.store_checks(version_id, evaluation_id, results, run_id)
    failures = [
        f"expected that {check.expectation} ({check.observed})"
        for check in results
        if not check.success
    ]
    return "; ".join(sorted(failures)) or None
