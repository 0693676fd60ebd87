"""How resolution gets the corpora that a detector names."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass

from ...core.corpus import TrainingData
from ...core.errors import Unavailable
from ...corpora.queries.versions import CorpusVersion, version_with_training_hash
from ...corpora.references import corpus_references
from ...workspace.spec_files import catalog_names


@dataclass(frozen=True)
class CorpusLookup:
    """Finds corpus versions. Ingesting is a flow's step, so the flow supplies the two functions."""

    find_or_ingest: Callable[[str], CorpusVersion]
    """Returns the current version of a corpus, and ingests it first if it is new."""
    store_built_in: Callable[[str], object]
    """Stores a corpus of the catalog, without making it one of the user's corpora."""

    def named(self, references: str | Sequence[str] | None) -> list[CorpusVersion]:
        """Return the version of each corpus in a list, or in a string such as "A,B"."""
        return [self.find_or_ingest(reference) for reference in corpus_references(references)]

    def declared_ids(self, corpora: Sequence[str] | None) -> list[int] | None:
        """Return the sorted version ids of declared training corpora. None (unknown) stays None."""
        if corpora is None:
            return None
        return sorted({self.find_or_ingest(corpus).id for corpus in corpora})

    def matching(self, data: TrainingData) -> CorpusVersion | None:
        """Return a version that holds this training data, fetching a built-in corpus if needed."""
        version = version_with_training_hash(data.training_hash)
        if version or data.corpus not in catalog_names("corpora"):
            return version
        with suppress(Unavailable):
            self.store_built_in(data.corpus)
        return version_with_training_hash(data.training_hash)
