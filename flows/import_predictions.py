from prefect import flow

from ..core.corpus_spec import Layout, SourceFile, source_file
from ..tasks.benchmarking import Result, predict_and_validate, validated, with_baselines
from ..tasks.chat import llm_session
from ..tasks.corpora import find_corpus
from ..tasks.importing import import_file
from ..tasks.runs import recorded_run
from ..tasks.scoring import score
from ..tasks.summaries import show_leaderboards


@flow(name="import-predictions", flow_run_name="import {detector} for {corpus}")
def import_predictions(
    file: str | SourceFile,
    corpus: str,
    detector: str,
    layout: Layout | None = None,
    threshold: float | None = None,
) -> Result:
    """Puts an outside system's labels or scores on a corpus's leaderboard.

    Args:
        file: The file with the predictions.
        corpus: The corpus that they are about.
        detector: The name to show them under.
        layout: The file's columns, if they do not have the usual names.
        threshold: The score from which an emotion counts as present. The default is 0.5.
    """
    with recorded_run(), llm_session():
        version = find_corpus(corpus)
        evaluation = import_file(
            source_file(file), layout or Layout(), threshold, version, detector
        )
        result = Result(version.corpus, version.id, version.scored_texts)
        ready = [
            predict_and_validate(version, spec, result) for spec in with_baselines([], version)
        ]
        score(version, result.n, [*ready, validated(evaluation, result)])
        show_leaderboards([result])
        return result.checked()
