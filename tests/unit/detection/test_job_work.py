"""The order in which a job saves its batches and releases its locks, however its work ends."""

from contextlib import ExitStack
from contextvars import ContextVar
from functools import partial
from threading import Event
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import pytest

from affectbench.core.detections import Detections
from affectbench.detection.jobs import base

RUN_NAME = ContextVar("run_name")
SHARDS = {"A": ["a1", "a2"], "B": ["b1", "b2"], "C": ["c1"]}


class ShardedJob(base.Job):
    """It is its own model too. Each save is slow: it lasts until the next detection has begun."""

    def __init__(self, faults):
        super().__init__(SimpleNamespace(spec=SimpleNamespace(name="sharded")))
        self.faults, self.events, self.held = faults, [], set()
        self.has_begun = {text: Event() for texts in SHARDS.values() for text in texts}

    def step(self, name):
        assert RUN_NAME.get() == "mine"
        if name in self.faults:
            raise self.faults[name]

    def batches(self, wait):
        for shard, texts in SHARDS.items():
            self.step(f"read {shard}")
            with ExitStack() as lock:
                self.held.add(shard)
                lock.callback(self.release, shard)
                yield from (base.Batch(None, [text], partial(self.save, text)) for text in texts)
                yield lock.pop_all()

    def detect(self, texts):
        self.has_begun[texts[0]].set()
        self.step(f"detect {texts[0]}")
        return Detections(np.zeros((1, 1)), np.zeros((1, 1), bool))

    def save(self, text, detections, seconds):
        following = {"a1": "a2", "a2": "b1"}.get(text)
        assert not following or self.has_begun[following].wait(30)
        self.step(f"save {text}")
        self.events.append(text)

    def release(self, shard):
        self.held.remove(shard)
        self.events.append(shard)

    def run(self):
        RUN_NAME.set("mine")
        with patch.object(base, "load_model", return_value=self):
            self.work(None, lambda count: None, wait=True)


def test_saving_overlaps_detection_and_a_lock_outlasts_its_saves():
    job = ShardedJob({})
    job.run()
    assert job.events == ["a1", "a2", "A", "b1", "b2", "B", "c1", "C"]


@pytest.mark.parametrize(
    ("step", "error", "first_events"),
    [
        ("detect b2", KeyboardInterrupt(), ["a1", "a2", "A", "b1"]),
        ("detect b1", ValueError(), ["a1", "a2", "A"]),
        ("read C", ValueError(), ["a1", "a2", "A", "b1", "b2", "B"]),
        ("save b1", OSError(), ["a1", "a2", "A"]),
        ("save c1", OSError(), ["a1", "a2", "A", "b1", "b2", "B", "C"]),
    ],
)
def test_a_fault_is_raised_keeps_the_finished_batches_and_frees_the_locks(
    step, error, first_events
):
    job = ShardedJob({step: error})
    with pytest.raises(type(error)) as raised:
        job.run()
    assert raised.value is error and not job.held
    assert job.events[: len(first_events)] == first_events
