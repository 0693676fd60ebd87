import os
import subprocess
import sys

import joblib
import numpy as np
import psutil
import pytest

from affectbench.core.corpus import DetectionTask
from affectbench.core.errors import Unavailable
from affectbench.core.labels import PLUTCHIK
from affectbench.models.lexicons.emoatlas import EmoAtlas
from affectbench.models.registry import detector_spec
from affectbench.workspace.processes import is_alive
from affectbench.workspace.side_processes import max_side_processes
from emoatlas_library import library
from helpers import catalog_corpus, wait_for


@pytest.mark.parametrize(
    ("language", "corpora"),
    [("pt", ["stock-tweets", "brighter-ptbr"]), ("en", ["brighter-eng", "goemotions-paper"])],
)
def test_it_matches_the_library(language, corpora, real_corpora, spacy_pipelines):
    texts = [text for name in corpora for text in catalog_corpus(name).items["text"][:200]]
    texts += [
        "I got 100 😡 “angry” calls <U+1F600> ❤️",
        "A alma gêmea está a comemorar,\tapesar de tudo",
    ]
    theirs, ours = library(language), EmoAtlas(language).detect(texts)
    unsampled = 0
    for text, evidence, scores in zip(texts, ours.evidence, ours.scores, strict=True):
        words = {
            e: set(found["words"]) for e, found in theirs.emotions(text, return_words=True).items()
        }
        assert {e: set(evidence.get(e, ())) for e in PLUTCHIK} == words, text
        expected = theirs.zscores(text)
        if len(set().union(*words.values())) <= 5:
            unsampled += 1
            assert dict(zip(PLUTCHIK, scores, strict=True)) == expected, text
        else:
            assert scores == pytest.approx([expected[e] for e in PLUTCHIK], abs=0.5, rel=0.3)
    assert 300 < unsampled < len(texts)
    assert np.array_equal(EmoAtlas(language).detect(texts[::-1]).scores[::-1], ours.scores)


def test_a_blank_pipeline_is_refused(tmp_path, monkeypatch):
    import spacy

    spacy.blank("pt").to_disk(tmp_path)
    monkeypatch.setenv("AFFECTBENCH_SPACY_PT", str(tmp_path))
    with pytest.raises(Unavailable, match="has no lemmatizer"):
        detector_spec("emoatlas").resolved(DetectionTask("pt", ()))


UNGUARDED_SCRIPT = """
import affectbench
print("started", flush=True)
detector = affectbench.load("emoatlas", language="pt")
detector.predict([f"que medo {n}" for n in range(2000)])
input("labelled\\n")
"""
needs_two_cores = pytest.mark.skipif(joblib.cpu_count() < 2, reason="it needs two cores")


def side_processes(parent=None):
    children = filter(is_alive, psutil.Process(parent).children())
    return [child for child in children if EmoAtlas.__module__ in child.cmdline()]


@needs_two_cores
def test_more_processes_find_what_one_does(real_corpora, spacy_pipelines, monkeypatch):
    texts = [*catalog_corpus("brighter-ptbr").items["text"][:500], "medo\n\u2028 \0 😡"]
    detector = EmoAtlas("pt")
    alone = detector.detect(texts)
    assert not side_processes()

    def is_the_same(found):
        return np.array_equal(found.scores, alone.scores) and found.evidence == alone.evidence

    done_here, own_work = [], detector.emotion_words
    monkeypatch.setattr(detector, "emotion_words", lambda t: done_here.extend(t) or own_work(t))
    detector.batches.use_more_cores().wait_until_loaded()
    assert is_the_same(detector.detect(texts)) and len(done_here) < len(texts)

    for process in side_processes():
        process.kill()
    done_here.clear()
    assert is_the_same(detector.detect(texts)) and len(done_here) == len(texts)


@needs_two_cores
def test_side_processes_end_with_a_stop_and_with_the_detector(spacy_pipelines):
    def stop(_):
        assert side_processes()
        raise KeyboardInterrupt

    detector = EmoAtlas("pt")
    detector.emotion_words = stop
    with pytest.raises(KeyboardInterrupt):
        detector.detect(["medo"] * 2000)
    assert not side_processes()
    detector.batches.use_more_cores()
    assert side_processes()
    del detector
    assert not side_processes()


@needs_two_cores
def test_a_script_needs_no_guard_and_its_kill_leaves_no_process(tmp_path, spacy_pipelines):
    (script := tmp_path / "script.py").write_text(UNGUARDED_SCRIPT)
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, script], **pipes) as user:
        try:
            assert [user.stdout.readline() for _ in range(2)] == ["started\n", "labelled\n"]
            others = side_processes(user.pid)
        finally:
            user.kill()
        assert others and user.stdout.read() == ""
    wait_for(lambda: not any(map(is_alive, others)))


@needs_two_cores
def test_side_processes_keep_to_the_cores_and_the_memory():
    assert max_side_processes(2**20) == joblib.cpu_count() - 1
    assert max_side_processes(5 * 2**30) == 0
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    try:
        assert max_side_processes(2**20) == 0
    finally:
        os.sched_setaffinity(0, allowed)
