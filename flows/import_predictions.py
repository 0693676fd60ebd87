from prefect import flow

from ..core.corpus_spec import Layout, MatchBy, SourceFile, source_file
from ..core.study_spec import LEAST_COVERAGE, Share
from ..tasks.benchmarking import Result, predict_and_validate, validated, with_baselines
from ..tasks.corpora import find_corpus
from ..tasks.importing import import_file
from ..tasks.runs import recorded_run
from ..tasks.scoring import score
from ..tasks.sessions import llm_session
from ..tasks.summaries import show_leaderboards
from ..tasks.validation import validate_labels


@flow(name="import-predictions", flow_run_name="import {detector} for {corpus}")
def import_predictions(
    file: str | SourceFile,
    corpus: str,
    detector: str,
    layout: Layout | None = None,
    threshold: float | None = None,
    training_corpora: list[str] | None = None,
    least_coverage: Share = LEAST_COVERAGE,
    match_by: MatchBy = "auto",
) -> Result:
    """Puts an outside system's labels or scores on a corpus's leaderboard.

    Args:
        file: The file with the predictions.
        corpus: The corpus that they are about.
        detector: The name to show them under.
        layout: The file's columns, if they do not have the usual names.
        threshold: The score from which an emotion counts as present. The default is 0.5.
        training_corpora: The corpora that the system learned from, to count leaks. Unset is unknown.
        least_coverage: Reject a file with predictions for a smaller share of the texts.
        match_by: By default an id counts only where the texts agree. Or use the one or the other alone.
    """
    with recorded_run(), llm_session():
        version = find_corpus(corpus)
        validate_labels(version)
        evaluation = import_file(
            source_file(file),
            layout or Layout(),
            threshold,
            match_by,
            version,
            detector,
            training_corpora,
        )
        result = Result(version.corpus, version.id, version.sample(), least_coverage)
        ready = [
            predict_and_validate(version, spec, result) for spec in with_baselines([], version)
        ]
        score(version, [*ready, validated(evaluation, result)])
        show_leaderboards([result])
        return result.checked()
