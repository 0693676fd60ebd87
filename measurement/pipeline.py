"""The steps of a measurement, from a detector's stored predictions to stored shares and tests."""

from collections.abc import Sequence
from uuid import UUID

import polars as pl

from ..annotation.queries.population import load_group_column, load_population, load_predictions
from ..corpora.breakdowns import Breakdown
from ..corpora.duplicates.groups import key_groups
from ..corpora.queries.versions import CorpusVersion
from ..detection.queries.evaluations import Evaluation
from . import queries
from .caveats import list_caveats
from .distinctive_words import TextSample
from .drift import DriftTest, event_payload, select_significant
from .estimation import BreakdownResults, estimate_breakdowns
from .hypotheses import is_tested_by
from .refreshing import BreakdownPlan
from .request import MeasureRequest
from .result import MeasureResult
from .sampling_design import SamplingDesign
from .statistics.multiplicity import correct_with_hypotheses


def run_measurement(
    request: MeasureRequest,
    version: CorpusVersion,
    evaluation: Evaluation,
    plan: BreakdownPlan,
    run_id: UUID | None,
) -> MeasureResult:
    """Estimate, test and store the shares of the whole corpus and of each breakdown.

    Args:
        request: The options of `measure`.
        version: The corpus version to measure.
        evaluation: The detector's stored predictions on it.
        plan: The breakdowns to measure and to forget. The whole corpus is added here.
        run_id: The run that the stored rows are attributed to.
    """
    breakdowns = [Breakdown.whole(version), *plan.breakdowns]
    design = SamplingDesign(request, load_population(version), evaluation)
    predictions = load_predictions(evaluation, version.emotions)
    # The authors are the clusters of the user's group column, which may also be a thread or the like.
    authors = key_groups(load_group_column(version)) if version.group_column else None

    results = estimate_breakdowns(request, breakdowns, plan, design, predictions, authors)

    looks = _count_looks(design, breakdowns)
    tests, test_count, hypothesis_count = correct_with_hypotheses(_all_tests(results, plan), looks)
    drift_tests = [test for result in results for test in result.drift_tests]
    drifts = select_significant(drift_tests, version.corpus)

    text_sample = TextSample(design.population, predictions) if request.texts else None
    measurements = [
        _to_measurement(
            result, tests.filter(breakdown=index).drop("breakdown"), drifts, plan, text_sample
        )
        for index, result in enumerate(results)
    ]
    columns = queries.RunColumns(
        random_labels=request.random_labels,
        tests_in_run=test_count,
        hypotheses_in_run=hypothesis_count if plan.has_hypotheses else None,
        looks=looks,
        compared_new_texts=bool(drift_tests),
        run_id=run_id,
        weight=plan.weight,
    )
    measurement_ids = queries.store_measurements(
        version.corpus, evaluation, columns, measurements, plan.forgotten
    )

    return MeasureResult(
        corpus=version.corpus,
        detector=evaluation.detector,
        measurement_ids=measurement_ids,
        notes=[
            *plan.notes,
            *_hypotheses_without_a_test(results, plan),
            *list_caveats(request, design, breakdowns, measurement_ids, plan.text_weights),
        ],
        drift_events=[
            event_payload(drift, version.corpus, evaluation.detector) for drift in drifts
        ],
    )


def _count_looks(design: SamplingDesign, breakdowns: Sequence[Breakdown]) -> int:
    """Count the looks: how often these attributes have been tested as the sample grew.

    This run is included. The p-values are corrected for the count, as in a sequential trial.
    """
    attributes = [breakdown.by.attribute for breakdown in breakdowns if breakdown.by]
    test_times = queries.earlier_test_times(design.population.version.corpus, attributes)
    return design.random_draws.count_looks(test_times)


def _all_tests(results: Sequence[BreakdownResults], plan: BreakdownPlan) -> pl.DataFrame:
    """Stack the tests of all breakdowns, with the columns `breakdown` (an index) and `is_exploratory`."""
    frames = []
    for index, result in enumerate(results):
        is_hypothesis = is_tested_by(plan.hypotheses_of(result.breakdown))
        is_exploratory = ~is_hypothesis if plan.has_hypotheses else pl.lit(None, pl.Boolean)
        frames.append(result.tests.with_columns(breakdown=index, is_exploratory=is_exploratory))
    return pl.concat(frames)


def _hypotheses_without_a_test(
    results: Sequence[BreakdownResults], plan: BreakdownPlan
) -> list[str]:
    """Name the hypotheses that have no row at all, and so would show in no other sentence."""
    return [
        f"The hypothesis {hypothesis.as_option(result.breakdown.by)} could not be tested: too few "
        "groups have a share."
        for result in results
        for hypothesis in plan.hypotheses_of(result.breakdown)
        if result.breakdown.by and result.tests.filter(is_tested_by([hypothesis])).is_empty()
    ]


def _to_measurement(
    result: BreakdownResults,
    corrected_tests: pl.DataFrame,
    drifts: Sequence[DriftTest],
    plan: BreakdownPlan,
    text_sample: TextSample | None,
) -> queries.Measurement:
    """Assemble a breakdown's rows, and mark the shares for which a drift event is raised."""
    breakdown = result.breakdown
    drifted = {(drift.emotion, drift.group) for drift in drifts if drift.by == breakdown.by}
    has_drifted = [key in drifted for key in result.shares.select("emotion", "place").rows()]
    rows = {
        "shares": result.shares.with_columns(moved=pl.Series(has_drifted)),
        "share_tests": corrected_tests,
        **result.other_rows,
    }
    if text_sample:
        rows["distinctive_terms"], rows["typical_texts"] = text_sample.describe(breakdown)
    return queries.Measurement(breakdown.by, plan.refresh_options(breakdown), rows)
