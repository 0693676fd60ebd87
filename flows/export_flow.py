"""The flow `export`."""

import json
import re
from pathlib import Path

from ..benchmarking.queries.results import results_of_detectors
from ..core.errors import UserError
from ..core.specs import is_spec_file
from ..corpora.queries.versions import CorpusVersion, get_version
from ..corpora.spec import Layout
from ..detection.references import detector_specs
from ..detection.request import ExportRequest
from ..detection.resolution import ResolvedDetector
from ..models.llm.model import LanguageModel
from ..models.registry import BEFORE_A_CHANGE
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.exporting import check_folder, write_folder
from ..workspace.progress import log
from .benchmark_flow import benchmark
from .steps.corpora import (
    declared_versions,
    named_versions,
    resolved_for_corpus,
    resolved_for_new_texts,
)
from .steps.training import teach_and_train


@flow("export", "export {detector}")
def export(request: ExportRequest, run: Run) -> Path:
    """Train and score a detector if that is still to do, and write it into a folder."""
    (spec,) = detector_specs([request.detector])
    if spec.export:
        raise UserError(f"{spec.name} is an export already. Copy its folder.")
    if not (request.trained_on or spec.teachers or request.language or spec.learns):
        raise UserError("Say which texts it is for, with --trained-on CORPUS or --language.")
    if is_spec_file(request.output) or BEFORE_A_CHANGE.search(request.output):
        raise UserError(
            f"A folder named {request.output} would be read as a spec. Choose another name."
        )
    spec.check_can_export()
    check_folder(request.output)

    resolved = resolved_for_new_texts(spec, request.trained_on, request.language, Layout(), [], run)
    corpora = resolved.teachers or named_versions(request.trained_on, run)
    scored_as = _scored(request.detector, resolved, corpora[0], run) if corpora else resolved
    teach_and_train(resolved, [None], run)
    declared = declared_versions(spec.training_corpora, run)
    versions = None if declared is None else list(map(get_version, declared))
    return write_folder(resolved, scored_as, versions, request.output, run)


def _scored(
    reference: str, detector: ResolvedDetector, corpus: CorpusVersion, run: Run
) -> ResolvedDetector:
    """Benchmarks it for the card if that is still to do, and costs no LLM request."""
    spec, names = detector.spec, tuple(each.corpus for each in detector.teachers)
    if names and names != (spec.teachers or (corpus.corpus,)):
        spelled = (name if re.fullmatch(r"\w[\w-]*", name) else json.dumps(name) for name in names)
        reference += f",trained_on=[{','.join(spelled)}]"
    if detector.task.language != corpus.language and not names:
        return detector
    scored_as = resolved_for_corpus(detector_specs([reference])[0], corpus, run)
    done = {
        each.version_id
        for each in results_of_detectors([scored_as.id])
        if each.n == corpus.labelled_texts
    }
    if corpus.labelled_texts and corpus.id not in done and not isinstance(spec, LanguageModel):
        log.info("Scoring %s on %s, for its card", spec.name, corpus.corpus)
        benchmark(corpus.corpus, [reference], session=run.session)
    return scored_as
