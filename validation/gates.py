"""The gates that a corpus, its labels and a detector's predictions must pass to be used.

Each gate runs Great Expectations suites in Postgres, stores their checks, and adds them to the
run's Data Docs.
"""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from ..core.errors import UserError
from ..core.wording import no_negatives_message
from ..corpora.queries import versions
from ..corpora.queries.versions import CorpusVersion
from ..db.connection import engine
from ..db.embedded import EmbeddedPostgres
from ..detection.problems import Problems
from ..detection.queries import evaluations
from ..detection.queries.answers import storable
from ..detection.queries.evaluations import Evaluation
from ..detection.queries.predictions import refresh_statistics
from ..workspace.progress import log
from ..workspace.settings import Settings
from . import data_docs
from .built_in_suites import NEGATIVES_RULE, corpus_suites, negatives_suite, prediction_suites
from .queries import checks
from .runner import run_on_server, run_suite
from .spec_suites import spec_suites
from .suite import Check, Suite

SAMPLES_HEADING = "Sample rows that fail"
"""Begins each message that quotes rows. A deletion finds such runs by it, as the quotes are cut."""
_MAX_SHOWN_CHARACTERS = 60


def admit_corpus(
    version: CorpusVersion, run_id: UUID | None, was_read: bool = False
) -> CorpusVersion:
    """Validate a version and make it its corpus's current one.

    A partial version does not replace a full one. The expectations of the corpus's spec apply only
    if it `was_read` just now, so that they never block added labels.

    Returns:
        The version that is current afterwards.
    """
    _check_corpus(version, run_id, was_read)
    with versions.corpus_lock(version.corpus):
        current = versions.current_version(version.corpus)
        if version.is_sample and current and not current.is_sample:
            log.warning("%s keeps its full version; a sample does not replace it", version.corpus)
            return current
        versions.make_current(version)
    return version


def _check_corpus(version: CorpusVersion, run_id: UUID | None, was_read: bool) -> None:
    """Run the suites that a version has yet to pass, and raise a `UserError` if it fails.

    A version that was valid stays so, as results may rest on it.
    """
    current = versions.current_version(version.corpus)
    is_valid = version.status == "valid"
    suites = [] if is_valid else corpus_suites(version)
    if was_read:
        passed = checks.passed_rules(version.id) if is_valid else set()
        suites += [suite for suite in spec_suites(version, current) if suite.rules.keys() - passed]
    failed = _run_and_record(suites, version.id, run_id)
    reason = _describe(failed)
    if not is_valid:
        checks.mark_version(version.id, reason)
    if reason:
        _log_sample_rows(failed)
        kept = f"\nVersion {current.version} stays the current one." if current else ""
        lines = reason.replace("; expected that", ";\nexpected that")
        raise UserError(f"{version.corpus} failed validation: {lines}.{kept}")


def check_labels(version: CorpusVersion, run_id: UUID | None) -> None:
    """Refuse labels on which always predicting an emotion would be perfect.

    A partial version is exempt, since it may lack an emotion's negatives by chance.
    """
    if version.is_sample or not version.emotions:
        return
    if NEGATIVES_RULE in checks.passed_rules(version.id):
        return
    if _run_and_record([negatives_suite(version)], version.id, run_id):
        lacking = checks.emotions_without_negatives(version)
        raise UserError(f"{version.corpus} failed validation. {no_negatives_message(lacking)}")


def admit_predictions(
    evaluation: Evaluation,
    problems: Problems,
    least_coverage: float,
    are_probabilities: bool,
    run_id: UUID | None,
) -> bool:
    """Return whether an evaluation is valid and not yet published, so that it should be scored.

    Args:
        evaluation: The evaluation whose predictions to validate.
        problems: The run's failed and left-out detectors. One that is listed stays pending, and one
            that fails validation is added.
        least_coverage: The share of the texts that must have a readable answer.
        are_probabilities: Whether the scores must lie between 0 and 1.
        run_id: The run to record the checks under.
    """
    name = evaluation.detector
    if name in problems:
        reason = problems.failed.get(name) or problems.left_out[name]
        evaluations.mark_unpublished(evaluation.id, "pending", storable(reason))
        return False
    if evaluation.status == "published":
        return False
    refresh_statistics()
    version = versions.get_version(evaluation.version_id)
    suites = prediction_suites(version, evaluation, least_coverage, are_probabilities)
    reason = _describe(_run_and_record(suites, version.id, run_id, evaluation.id))
    evaluations.mark_unpublished(evaluation.id, "rejected" if reason else "pending", reason)
    if reason:
        problems.failed[name] = f"Its predictions failed validation: {reason}."
    return not reason


def _run_and_record(
    suites: Sequence[Suite], version_id: int, run_id: UUID | None, evaluation_id: int | None = None
) -> list[Check]:
    """Run suites, store their checks and their Data Docs, and return the checks that failed.

    Great Expectations is slow to import, so the workspace's server, which has it loaded, runs a
    suite if it can. Otherwise this process does.
    """
    settings = Settings()
    url = engine().url
    failed = []
    for suite in suites:
        is_embedded = url == EmbeddedPostgres(settings).url()
        outcome = (run_on_server(suite, settings) if is_embedded else None) or run_suite(suite, url)
        checks.store_checks(version_id, evaluation_id, outcome.checks, run_id)
        if run_id:
            data_docs.add_section(run_id, outcome.data_docs)
        failed += [check for check in outcome.checks if not check.success]
    return failed


def _describe(failed: Sequence[Check]) -> str | None:
    sentences = [f"expected that {check.expectation} ({check.observed})" for check in failed]
    return "; ".join(sorted(sentences)) or None


def _log_sample_rows(failed: Sequence[Check]) -> None:
    """Show the failing rows in the log, which unlike an error is never stored in the warehouse."""
    for check in failed:
        lines = [
            ", ".join(f"{name} {_shown(value)}" for name, value in row.items())
            for row in check.sample_rows
        ]
        if lines:
            log.warning(
                "%s the rule that %s:\n  %s", SAMPLES_HEADING, check.expectation, "\n  ".join(lines)
            )


def _shown(value: Any) -> str:
    if not isinstance(value, str):
        return "NULL" if value is None else str(value)
    return repr(
        value if len(value) <= _MAX_SHOWN_CHARACTERS else f"{value[:_MAX_SHOWN_CHARACTERS]}..."
    )
