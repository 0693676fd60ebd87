"""What a detector learned from before it got here, so that leaks can be counted against that."""

from ...core.corpus import TrainingData
from ...corpora.duplicates.leaks import find_leaks
from ...corpora.queries.versions import CorpusVersion
from ...models.base import DetectorSpec
from ...models.exports.folder import Export
from ...workspace.progress import log
from .corpus_lookup import CorpusLookup


def outside_training_ids(
    spec: DetectorSpec, scored: CorpusVersion, corpora: CorpusLookup
) -> list[int] | None:
    """Return the ids of the corpus versions that a detector learned from elsewhere.

    They come from two places: the user declares some in `training_corpora`, and an export or a
    built-in model records its own. None means unknown, so that the leaks are shown as unknown too.
    """
    built_in = spec.built_in_training()
    declared = corpora.declared_ids(spec.training_corpora)
    export = Export.open(spec.export) if spec.export else None
    recorded = export.training_data if export else built_in
    if not scored.emotions or recorded is None or (declared is None and not export):
        return None if built_in or recorded else declared

    versions = {data.corpus: corpora.matching(data) for data in recorded}
    missing = [data for data in recorded if not versions[data.corpus]]
    found_ids = {version.id for version in versions.values() if version}
    # The corpora that the user declares for an export stand in for those that are missing.
    copy_ids = set(declared or ()) - found_ids
    has_copies = export and len(copy_ids) >= len(missing) and set(missing).isdisjoint(built_in)
    if missing and not has_copies:
        _warn_of_missing(spec, missing)
        return None

    known_ids = sorted(copy_ids | found_ids)
    is_partly_known = export and export.manifest.has_unknown_training_data
    if is_partly_known and not _has_leaks(scored, known_ids):
        return None  # No leak in the known part says nothing about the rest.
    return known_ids


def _warn_of_missing(spec: DetectorSpec, missing: list[TrainingData]) -> None:
    fix = " Ingest each, or name a copy of each: training_corpora=[A,B]." if spec.export else ""
    log.warning(
        "Leaks of %s are unknown, as what it learned from is not here: %s.%s",
        spec.name,
        ", ".join(data.corpus for data in missing),
        fix,
    )


def _has_leaks(scored: CorpusVersion, training_ids: list[int]) -> bool:
    leaks = find_leaks(scored.id, (), tuple(training_ids))
    return any(len(leaked) for leaked in leaks.values())
