from prefect import flow
from pydantic import PositiveInt

from ..core.llm_specs import Budget, Variants, grouping_spec
from ..core.study_spec import LEAST_COVERAGE, Share
from ..tasks.benchmarking import Result, detector_specs, predict_and_validate, with_baselines
from ..tasks.corpora import find_corpus
from ..tasks.detection import count_requests
from ..tasks.grouping import group
from ..tasks.runs import recorded_run
from ..tasks.scoring import score
from ..tasks.sessions import llm_session
from ..tasks.summaries import show_leaderboards
from ..tasks.validation import validate_labels


@flow(name="benchmark", flow_run_name="benchmark {corpus}")
def benchmark(
    corpus: str = "demo",
    detectors: list[str] = ["lexicon", "tfidf"],  # noqa: B006 - the UI's form shows it
    limit: PositiveInt | None = None,
    grouping: str | None = None,
    variants: Variants | None = None,
    budget: Budget | None = None,
    skip_unavailable: bool = False,
    least_coverage: Share = LEAST_COVERAGE,
) -> Result:
    """Runs detectors on a corpus and puts them on its leaderboard, beside the baselines.

    Args:
        corpus: A stored corpus, a catalog name, or the path of a YAML spec.
        detectors: Catalog names, or paths of YAML specs.
        limit: Score only a fixed random sample of this many labelled texts.
        grouping: Group the emotions first: 6, 3, 2, or the path of a YAML spec.
        variants: Prompts and replicates for the LLMs among the detectors.
        budget: Limits on LLM tokens and money.
        skip_unavailable: Leave out the detectors that this machine cannot run, instead of failing.
        least_coverage: Reject a detector with readable answers for a smaller share of the texts.
    """
    with recorded_run(), llm_session(budget) as session:
        specs = detector_specs(detectors, variants)
        version = find_corpus(corpus)
        if grouping:
            version = group(version, grouping_spec(grouping))
        validate_labels(version)
        result = Result(version.corpus, version.id, version.sample(limit), least_coverage)
        if session.budget.dry_run:
            count_requests(version, specs, result.sample)
            return result
        ready = [predict_and_validate(version, s, result) for s in with_baselines(specs, version)]
        score(version, ready)
        show_leaderboards([result])
        return result.checked(skip_unavailable)
