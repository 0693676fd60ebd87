"""The short runs of tasks with which several flows begin."""

from collections.abc import Sequence

from ..core.corpus import Sample
from ..core.corpus_spec import Layout
from ..core.errors import UserError
from ..db.corpora import Version
from ..jobs.corpora import spec_named, standing_version
from ..jobs.corpus_job import pending_by_fold
from ..jobs.detectors import ResolvedDetector, resolve, task_for_new_texts
from ..jobs.runs import Run
from ..models.base import DetectorSpec
from ..models.llm.model import LanguageModel
from ..tasks.corpora import ingest_corpus
from ..tasks.detection import count_requests
from ..tasks.training import train
from ..tasks.validation import validate_corpus


def stored_or_ingested(corpus: str, run: Run) -> Version:
    return standing_version(corpus, run) or validate_corpus(ingest_corpus(spec_named(corpus), run))


def declared_versions(corpora: Sequence[str] | None, run: Run) -> list[int] | None:
    return (
        None if corpora is None else sorted({stored_or_ingested(each, run).id for each in corpora})
    )


def resolved_for_corpus(spec: DetectorSpec, version: Version, run: Run) -> ResolvedDetector:
    """The corpora that the spec names are ingested first, if they are new."""
    teacher = stored_or_ingested(spec.teacher, run) if spec.teacher else None
    return resolve(
        spec, version.task, run, version, teacher, declared_versions(spec.training_corpora, run)
    )


def resolved_for_new_texts(
    spec: DetectorSpec,
    trained_on: str | None,
    language: str | None,
    layout: Layout,
    sample: list[str],
    run: Run,
) -> ResolvedDetector:
    """`trained_on` gives the labels and the language, also to a detector that learns nothing."""
    if not (corpus := trained_on or spec.teacher) and spec.learns:
        raise UserError(f"{spec.name} has to learn first. Add --trained-on CORPUS.")
    version = stored_or_ingested(corpus, run) if corpus else None
    return resolve(spec, task_for_new_texts(version, language, layout, sample), run, None, version)


def count_llm_requests(
    specs: list[DetectorSpec], version: Version, sample: Sample, run: Run
) -> None:
    for spec in specs:
        if isinstance(spec, LanguageModel):
            detector = resolved_for_corpus(spec, version, run)
            for fold, text_ids in pending_by_fold(detector, version.id, sample.places).items():
                if not detector.is_trained(fold):
                    train(detector, fold, run)  # It only picks the examples for the prompt.
                count_requests(detector, fold, text_ids, run)
