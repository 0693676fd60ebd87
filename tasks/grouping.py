"""The task that derives a corpus by grouping another's emotions."""

from ..benchmarking.groupings import Grouping, store_grouped_corpus
from ..corpora.queries.versions import CorpusVersion
from ..runs.decorators import task
from ..runs.run import run_id


@task("group {version.corpus} by {grouping.name}")
def group_emotions(version: CorpusVersion, grouping: Grouping) -> CorpusVersion:
    """Store a copy of the corpus whose labels are the grouping's classes, and return it."""
    return store_grouped_corpus(version, grouping, run_id())
