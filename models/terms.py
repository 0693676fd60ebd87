"""The terms of use of a detector, with those that it inherits from the data that it learned from."""

from collections.abc import Iterable

from ..workspace.spec_files import catalog_names, read_fields
from .base import DetectorSpec
from .exports.folder import Export


def detector_terms(spec: DetectorSpec) -> list[str]:
    """Return all terms of a detector that are known without a warehouse."""
    training_data = spec.built_in_training()
    if spec.export:
        training_data = [*training_data, *(Export.open(spec.export).training_data or ())]
    by_corpus = [(data.corpus, data.terms) for data in training_data]
    for name in set(named_corpora(spec)).intersection(catalog_names("corpora")):
        by_corpus.append((name, read_fields("corpora", name).get("terms", "")))
    return [*spec.own_terms(), *inherited_terms(sorted(by_corpus))]


def named_corpora(spec: DetectorSpec) -> tuple[str, ...]:
    """Return the corpora that a spec names, as ones that it has learned from or is to learn from."""
    return (*spec.corpora_to_train_on, *(spec.training_corpora or ()))


def inherited_terms(by_corpus: Iterable[tuple[str, str]]) -> list[str]:
    """Return a sentence for each training corpus that states terms, given its name and its terms."""
    return [f"Trained on {corpus}: {terms}" for corpus, terms in by_corpus if terms]


def as_sentences(terms: Iterable[str]) -> str:
    """Join terms into one text, without repeats. It is empty if there are none."""
    return " ".join(dict.fromkeys(f"{each.rstrip('. ')}." for each in terms if each))
