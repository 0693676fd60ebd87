import pytest

from affectbench.core.corpus import Task
from affectbench.core.hashing import digest
from affectbench.models.base import OPERATIONAL, DetectorSpec
from affectbench.models.registry import detector_spec

TASK = Task("pt", ("anger", "joy"))


def identity(reference, task=TASK):
    return digest(detector_spec(reference).resolved(task))


def test_every_field_changes_the_identity():
    references = [
        "tfidf",
        "tfidf,threshold=fixed",
        "tfidf,inverse_regularization=2",
        "embedding",
        "embedding,encoder.max_length=64",
        f"embedding,encoder.revision={'0' * 40}",
        "lexicon",
        "lexicon,negation_window=0",
        "prior",
        "prior,seed=1",
        "always-absent",
        "always-present",
    ]
    assert len(set(map(identity, references))) == len(references)
    assert identity("tfidf") != identity("tfidf", Task("pt", ("anger", "fear")))
    assert identity("lexicon") != identity("lexicon", Task("en", TASK.emotions))


@pytest.mark.parametrize(
    "change", ["batch_size=7", "name=other", "encoder.device=cpu", "training_corpora=demo"]
)
def test_operational_fields_do_not(change):
    assert identity(f"embedding,{change}") == identity("embedding")


def test_a_new_field_is_covered_by_default():
    class Plugin(DetectorSpec):
        novelty: int

    assert "novelty" not in OPERATIONAL
    first, second = (Plugin(kind="plugin", name="p", novelty=n).resolved(TASK) for n in (1, 2))
    assert first != second
