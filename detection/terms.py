"""The terms of use of a run's detectors: finding them in the warehouse, and showing them."""

from collections.abc import Iterable

from ..corpora.queries.versions import CorpusVersion, current_version
from ..models.base import DetectorSpec
from ..models.terms import as_sentences, detector_terms, inherited_terms, named_corpora
from ..runs.run import Run
from ..workspace.commercial_use import check_commercial_use
from ..workspace.progress import log


def spec_terms(spec: DetectorSpec, training: Iterable[CorpusVersion] = ()) -> list[str]:
    """Return a detector's terms, with those of the stored corpora that it names or is trained on."""
    versions = [*filter(None, map(current_version, named_corpora(spec))), *training]
    inherited = inherited_terms((version.corpus, version.terms) for version in versions)
    return [*detector_terms(spec), *inherited]


def accept_terms(name: str, terms: list[str], run: Run) -> None:
    """Show a detector's terms once in a run, or refuse the detector if they rule this use out."""
    check_commercial_use(name, terms)
    line = f"Terms of {name}: {as_sentences(terms)}"
    if terms and line not in run.terms_shown:
        run.terms_shown.add(line)
        log.info("%s", line)
        run.summary.add("Terms of use", line)
