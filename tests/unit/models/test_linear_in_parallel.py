"""`tfidf` on several cores."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np

from affectbench.core.corpus import DetectionTask, Examples
from affectbench.models.base import Context
from affectbench.models.registry import detector_spec
from affectbench.models.supervised import linear
from helpers import demo_rows, wait_for


def test_a_side_process_gives_exactly_the_same_scores(tmp_path, monkeypatch):
    texts = [row["text"] for row in demo_rows(60)]
    gold = np.random.default_rng(0).integers(2, size=(60, 2), dtype=np.int8)
    spec, context = detector_spec("tfidf"), Context(DetectionTask("pt", ("joy", "fear")), tmp_path)
    spec.train(Examples(texts, gold, np.zeros(60, bool)), context)
    monkeypatch.setattr(linear, "_MIN_TEXTS_FOR_MORE_CORES", 0)
    monkeypatch.setattr(linear, "max_side_processes", lambda size: 1)
    texts *= 20
    alone = spec.load(context)
    expected = alone.detect(texts).scores
    assert alone.side_processes is None

    detector = spec.load(replace(context, is_in_a_run=True))

    def side_process_took_a_part():
        with patch.object(linear, "_ngram_margins", wraps=linear._ngram_margins) as here:
            scores = detector.detect(texts).scores
        assert scores.dtype == expected.dtype and (scores == expected).all()
        return here.call_count < 2

    wait_for(side_process_took_a_part)
    detector.side_processes.end()
