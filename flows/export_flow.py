"""The flow `export`."""

import json
import re
from pathlib import Path

from ..benchmarking.queries.results import results_of_detectors
from ..core.errors import UserError
from ..core.options import option
from ..core.specs import is_spec_file
from ..corpora.queries.versions import CorpusVersion
from ..detection.request import ExportRequest
from ..detection.resolution.references import detector_specs
from ..detection.resolution.resolved import ResolvedDetector
from ..detection.resolution.resolver import Resolver
from ..models.base import DetectorSpec
from ..models.llm.model import LanguageModel
from ..models.registry import OVERRIDE_SEPARATOR
from ..runs.flow_decorator import flow
from ..runs.run import Run
from ..tasks.export import check_folder, write_folder
from ..workspace.progress import log
from .benchmark_flow import benchmark
from .steps.corpora import make_resolver
from .steps.training import train_models


@flow("export", "export {detector}")
def export(request: ExportRequest, run: Run) -> Path:
    """Train and score a detector if that is still to do, and write it into a folder."""
    (spec,) = detector_specs([request.detector])
    _check_request(request, spec)
    check_folder(request.output)

    resolver = make_resolver(run)
    detector = resolver.for_new_texts(
        spec, trained_on=request.trained_on, language=request.language
    )
    versions = detector.training_versions or resolver.corpora.named(request.trained_on)
    scored_as = detector
    if versions:
        scored_as = _score_for_card(request.detector, detector, versions[0], resolver)
    train_models(detector, [None], run)
    declared_versions = resolver.corpora.declared_ids(detector.spec.training_corpora)
    return write_folder(detector, scored_as, declared_versions, request.output, run)


def _check_request(request: ExportRequest, spec: DetectorSpec) -> None:
    if spec.export:
        raise UserError(f"{spec.name} is an export already. Copy its folder.")
    if not (request.trained_on or spec.corpora_to_train_on or request.language or spec.learns):
        raise UserError(
            f"Say which texts it is for, with {option('trained_on', 'CORPUS')} "
            f"or {option('language')}."
        )
    if is_spec_file(request.output) or OVERRIDE_SEPARATOR.search(request.output):
        raise UserError(
            f"A folder named {request.output} would be read as a spec. Choose another name."
        )
    spec.check_can_export()


def _score_for_card(
    reference: str, detector: ResolvedDetector, version: CorpusVersion, resolver: Resolver
) -> ResolvedDetector:
    """Benchmark a detector on a corpus for its model card, unless that is done or needs an LLM.

    Returns:
        The detector whose results the card shows. It holds out the scored texts, and so may have
        another identity than the one that is exported.
    """
    names = tuple(training.corpus for training in detector.training_versions)
    if not names and detector.task.language != version.language:
        return detector
    if names and names != (detector.spec.corpora_to_train_on or (version.corpus,)):
        reference += f",trained_on=[{','.join(map(_quote_if_needed, names))}]"
    (spec,) = detector_specs([reference])
    scored_as = resolver.for_corpus(spec, version)
    is_scored = any(
        result.version_id == version.id and result.n == version.labelled_texts
        for result in results_of_detectors([scored_as.id])
    )
    if version.labelled_texts and not is_scored and not isinstance(detector.spec, LanguageModel):
        log.info("Scoring %s on %s, for its card", detector.spec.name, version.corpus)
        limit = version.labelled_texts  # Unlabelled texts add nothing to the card.
        benchmark(version.corpus, [reference], limit, session=resolver.run.session)
    return scored_as


def _quote_if_needed(corpus: str) -> str:
    """Write a corpus's name as an item of the YAML list in a detector's reference."""
    return corpus if re.fullmatch(r"\w[\w-]*", corpus) else json.dumps(corpus)
