from pydantic import PositiveInt

from ..benchmarking.groupings import grouping_spec
from ..benchmarking.request import LEAST_COVERAGE
from ..benchmarking.result import BenchmarkResult
from ..core.requests import Budget, Share
from ..detection.references import detector_specs, with_baselines
from ..detection.request import Variants
from ..runs.decorators import flow
from ..runs.llm_session import SharedSession
from ..runs.run import recorded_run
from ..tasks.grouping import group_emotions
from ..tasks.scoring import score
from ..tasks.summarising import show_health, show_leaderboards
from ..tasks.validation import validate_corpus, validate_labels, validate_predictions
from .detecting import detect_with
from .preparing import count_llm_requests, stored_or_ingested


@flow("benchmark", "benchmark {corpus}")
def benchmark(
    corpus: str,
    detectors: list[str] = ["lexicon", "tfidf"],  # noqa: B006 - the UI's form shows it
    limit: PositiveInt | None = None,
    grouping: str | None = None,
    variants: Variants | None = None,
    budget: Budget | None = None,
    skip_unavailable: bool = False,
    least_coverage: Share = LEAST_COVERAGE,
    session: SharedSession = None,
) -> BenchmarkResult:
    """Runs detectors on a corpus and puts them on its leaderboard, beside the baselines.

    Args:
        corpus: A stored corpus, a catalog name, or the path of a YAML spec.
        detectors: Catalog names, or paths of YAML specs or of exports.
        limit: Score only a fixed random sample of this many labelled texts.
        grouping: Group the emotions first: 6, 3, 2, or the path of a YAML spec.
        variants: Prompts and replicates for the LLMs among the detectors.
        budget: Limits on LLM tokens and money.
        skip_unavailable: Leave out the detectors that this machine cannot run, instead of failing.
        least_coverage: Reject a detector with readable answers for a smaller share of the texts.
    """
    with recorded_run(budget, session) as run:
        specs = detector_specs(detectors, variants)
        version = stored_or_ingested(corpus, run)
        if grouping:
            version = validate_corpus(group_emotions(version, grouping_spec(grouping)))
        validate_labels(version)
        result = BenchmarkResult(version.corpus, version.id, version.sample(limit), least_coverage)
        if run.is_dry:
            count_llm_requests(specs, version, result.sample, run)
            return result

        jobs = detect_with(with_baselines(specs, version), version, result, run)
        valid = [job.evaluation for job in jobs if validate_predictions(job.evaluation, result)]
        score(version, valid)
        show_leaderboards([result], run)
        if not run.is_nested:
            show_health(version, run)
        return result.checked(skip_unavailable)
