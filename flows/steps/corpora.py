"""The short runs of tasks with which several flows begin."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial

from ...core.corpus import Sample, TrainingData
from ...core.errors import Unavailable, UserError
from ...corpora.queries.versions import (
    CorpusVersion,
    corpus_lock,
    current_version,
    sample_of_texts,
    version_with_training_hash,
)
from ...corpora.references import corpus_references, spec_named, stored_corpus
from ...corpora.sources import files_at
from ...corpora.spec import CorpusSpec, Layout
from ...corpora.storing import lacks_new_labels
from ...detection.distillation.training_set import meets_any
from ...detection.jobs.corpus import pending_by_fold, places_of
from ...detection.new_texts import task_for_new_texts
from ...detection.resolution import ResolvedDetector, resolve, texts_to_adapt_to
from ...models.base import DetectorSpec
from ...models.exports.folder import Export
from ...models.llm.model import LanguageModel
from ...models.students.spec import StudentSpec
from ...runs.run import Run
from ...tasks.adding import relabel
from ...tasks.corpora import ingest_corpus
from ...tasks.detection import count_requests
from ...tasks.training import train
from ...tasks.validation import validate_corpus
from ...workspace.progress import log
from ...workspace.spec_files import catalog_names


def stored_or_ingested(corpus: str, run: Run) -> CorpusVersion:
    version = standing_version(corpus, run)
    return with_new_labels(version) if version else ingested(spec_named(corpus), run)


def ingested(spec: CorpusSpec, run: Run, detach_labels: bool = False) -> CorpusVersion:
    with corpus_lock(spec.name):
        return validate_corpus(ingest_corpus(spec, run, detach_labels))


def with_new_labels(version: CorpusVersion) -> CorpusVersion:
    """The corpus's current version with the labels of all its sheets. Every run that uses a corpus
    checks this, since `add-labels` may have been killed between its two steps.
    """
    if not lacks_new_labels(version):
        return version
    with corpus_lock(version.corpus):
        return validate_corpus(relabel(current_version(version.corpus) or version))


def declared_versions(corpora: Sequence[str] | None, run: Run) -> list[int] | None:
    return (
        None if corpora is None else sorted({stored_or_ingested(each, run).id for each in corpora})
    )


def named_versions(trained_on: str | Sequence[str] | None, run: Run) -> list[CorpusVersion]:
    return [stored_or_ingested(each, run) for each in corpus_references(trained_on)]


def _found_again(data: TrainingData, run: Run) -> CorpusVersion | None:
    """A built-in corpus is stored for this, without becoming one of the user's."""
    found = version_with_training_hash(data.training_hash)
    if not found and data.corpus in catalog_names("corpora"):
        with suppress(Unavailable):
            ingest_corpus(spec_named(data.corpus), run)
        found = version_with_training_hash(data.training_hash)
    return found


def _learned_elsewhere(spec: DetectorSpec, scored: CorpusVersion, run: Run) -> list[int] | None:
    """The versions that its leaks are counted against. None is unknown."""
    built_in, declared = spec.built_in_training(), declared_versions(spec.training_corpora, run)
    carried = Export.open(spec.export).training_data if spec.export else built_in
    if not scored.emotions or carried is None or (declared is None and not spec.export):
        return None if built_in or carried else declared
    found = {data.corpus: _found_again(data, run) for data in carried}
    lacking = [data for data in carried if not found[data.corpus]]
    here = {each.id for each in found.values() if each}
    # The corpora that the user names for an export stand in for those that are not found.
    copies = set(declared or ()) - here
    has_copies = spec.export and len(copies) >= len(lacking) and not {*lacking} & {*built_in}
    if lacking and not has_copies:
        mend = " Ingest each, or name a copy of each: training_corpora=[A,B]." * bool(spec.export)
        said = "Leaks of %s are unknown, as what it learned from is not here: %s.%s"
        log.warning(said, spec.name, ", ".join(data.corpus for data in lacking), mend)
        return None
    known = sorted(copies | here)
    is_partial = spec.export and Export.open(spec.export).manifest.has_unknown_training_data
    return None if is_partial and not meets_any(scored, known) else known


def resolved_for_corpus(
    spec: DetectorSpec, version: CorpusVersion, run: Run, measures: bool = False
) -> ResolvedDetector:
    """The corpora that the spec names are ingested first, if they are new."""
    teachers, sample = (
        named_versions(spec.teachers, run),
        partial(texts_to_adapt_to, version, measures),
    )
    if isinstance(spec, StudentSpec) and "grouping" in version.source:
        # The grouping takes its corpus's place, so that its labels are held out too.
        teachers = [version if version.corpus.startswith(f"{t.corpus}/") else t for t in teachers]
    declared = _learned_elsewhere(spec, version, run)
    detector = resolve(spec, version.task, run, version, teachers, sample, declared)
    if (own := detector.task.language) != version.language:
        said = "%s was made for '%s', and %s is in '%s'"
        log.warning(said, spec.name, own, version.corpus, version.language)
    return detector


def resolved_for_new_texts(
    spec: DetectorSpec,
    trained_on: str | Sequence[str] | None,
    language: str | None,
    layout: Layout,
    first_texts: list[str],
    run: Run,
    sample: Callable[[], list[str]] = list,
) -> ResolvedDetector:
    """`trained_on` gives the labels, the language and the texts to adapt to, also to a detector that
    learns nothing.
    """
    if trained_on and spec.is_fitted_export:
        raise UserError(f"{spec.name} is an export, and learns no more. Leave out --trained-on.")
    versions = named_versions(trained_on or spec.teachers, run)
    if isinstance(spec, StudentSpec) and not versions and not spec.export:
        return resolve(spec, spec.taught().task, run, None, [], list)
    if spec.needs_training and not versions:
        raise UserError(f"{spec.name} has to learn first. Add --trained-on CORPUS.")
    if not spec.needs_training and len(versions) > 1:
        raise UserError(f"{spec.name} learns from no labels, so give --trained-on one corpus.")
    known = versions[0].task if versions else None
    task = task_for_new_texts(spec, known, language, layout, first_texts)
    sample = partial(sample_of_texts, versions[0]) if versions else sample
    return resolve(spec, task, run, None, versions, sample)


def count_llm_requests(
    specs: list[DetectorSpec],
    version: CorpusVersion,
    sample: Sample,
    run: Run,
    measures: bool = False,
) -> None:
    for spec in specs:
        if isinstance(spec, LanguageModel):
            detector = resolved_for_corpus(spec.for_a_dry_run(), version, run, measures)
            places = places_of(version, sample, measures)
            for fold, text_ids in pending_by_fold(detector, version.id, *places).items():
                if not detector.is_trained(fold):
                    train(detector, fold, run)  # It only picks the examples for the prompt.
                count_requests(detector, fold, text_ids, run)


def standing_version(reference: str, run: "Run") -> CorpusVersion | None:
    """The stored version, unless this run is to read the corpus's files, which may have changed."""
    stored = stored_corpus(reference)
    if not stored or not run.reads_files_again or reference in run.corpora_read:
        return stored
    if "files" not in stored.source:
        return stored
    run.corpora_read.add(reference)
    spec = spec_named(reference)
    if gone := [each.path for each in spec.files if each.path and not files_at(each.path)]:
        if run.is_scheduled():
            raise UserError(
                f"{reference} is read from {gone[0]}, which is not there.\n"
                "Put it back, or ingest the corpus from its new place under the same name."
            )
        log.warning(
            "%s is not there, so %s stays at version %d", gone[0], reference, stored.version
        )
        return stored
    return stored if all(source.download for source in spec.files) else None
