"""What must hold for every kind of trained detector."""

import numpy as np
import pytest

from affectbench.core.corpus import Examples
from affectbench.models.base import Context
from affectbench.models.registry import detector_spec
from helpers import catalog_corpus

DEMO = catalog_corpus("demo")
TEXTS = DEMO.items["text"].to_list()


def trained(reference, folder, gold=DEMO.gold, count=200):
    spec, context = detector_spec(reference), Context(DEMO.task, folder)
    spec.train(Examples(TEXTS[:count], gold[:count], np.zeros(count, bool)), context)
    return spec.load(context)


@pytest.mark.parametrize("reference", ["prior", "tfidf", "embedding", "blend"])
def test_scores_do_not_move_with_the_batch(reference, tmp_path):
    detector = trained(reference, tmp_path)
    texts = [*TEXTS[200:212], "muito " * 3000]
    together = detector.detect(texts)
    for row, text in enumerate(texts):
        alone = detector.detect([text])
        assert alone.scores[0] == pytest.approx(together.scores[row], abs=1e-4)
        assert (alone.predicted[0] == together.predicted[row]).all()
    if reference in ("embedding", "blend"):
        assert together.status == ["ok"] * 12 + ["truncated"]


@pytest.mark.parametrize("reference", ["prior", "tfidf", "blend"])
def test_not_annotated_is_not_absent(reference, tmp_path):
    gold = DEMO.gold.copy()
    gold[:, 0] = np.where(np.arange(len(gold)) % 10 == 0, 1, -1)
    assert trained(reference, tmp_path, gold).detect(TEXTS[200:]).predicted[:, 0].all()
