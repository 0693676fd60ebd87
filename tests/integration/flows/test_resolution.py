"""A flow resolves each detector once, and a worker resolves a handed-over job to the same one."""

import json
from collections import Counter
from unittest.mock import patch

import pytest

from affectbench.core.detections import BASELINES
from affectbench.core.errors import UserError
from affectbench.core.requests import Budget
from affectbench.detection.jobs.base import Job
from affectbench.detection.jobs.corpus import CorpusJob
from affectbench.detection.jobs.file import FileJob
from affectbench.detection.jobs.handover import rebuild_job
from affectbench.detection.jobs.teacher import TeacherJob
from affectbench.detection.resolution.resolver import Resolver
from affectbench.runs.llm_session import LlmSession
from affectbench.runs.run import Run
from helpers import distinct_texts, ingest_rows, unique, write_csv

STUDENT = unique("student")


@pytest.fixture(scope="module")
def calls(flows, tmp_path_factory):
    """The jobs of one `distill` and one `predict`, and the names that were resolved for a corpus."""
    folder = tmp_path_factory.mktemp("resolution")
    records = []
    for number, text in enumerate(distinct_texts(180, seed=7501, words=4)):
        emotion, word = [("joy", "radiante"), ("anger", "furioso")][number % 2]
        label = emotion if number < 60 else ""
        split = "test" if number < 20 else "train"
        records.append({"text": f"{text} {word}", "label": label, "split": split})
    corpus = ingest_rows(flows, folder, records)
    posts = write_csv(folder / "posts.csv", [{"text": "estou furioso"}])
    with (
        patch.object(Job, "work", autospec=True, side_effect=Job.work) as work,
        patch.object(
            Resolver, "for_corpus", autospec=True, side_effect=Resolver.for_corpus
        ) as for_corpus,
    ):
        flows.distill("tfidf", corpus, STUDENT)
        flows.predict(str(posts), STUDENT, str(folder / "labelled.csv"))
    jobs = [call.args[0] for call in work.call_args_list]
    resolved_names = [call.args[1].name for call in for_corpus.call_args_list]
    return jobs, resolved_names


@pytest.fixture
def resolver(flows):
    from affectbench.flows.steps.corpora import make_resolver

    return make_resolver(Run(None, LlmSession(Budget())))


def as_sent(job):
    return json.loads(json.dumps(job.describe()))


def test_a_student_is_resolved_once_to_be_trained_and_scored(calls):
    _, resolved_names = calls
    assert Counter(resolved_names) == dict.fromkeys([STUDENT, *BASELINES], 1)


def test_every_kind_of_job_is_rebuilt_from_its_description(calls, resolver):
    jobs, _ = calls
    assert {type(job) for job in jobs} == {CorpusJob, TeacherJob, FileJob}
    for job in jobs:
        rebuilt = rebuild_job(as_sent(job), resolver)
        assert type(rebuilt) is type(job)
        assert rebuilt.detector.identity == job.detector.identity
        assert as_sent(rebuilt) == as_sent(job)


def test_a_worker_refuses_a_detector_that_resolves_to_another(calls, resolver):
    jobs, _ = calls
    description = as_sent(jobs[-1])
    description["spec"]["regularization"] *= 2
    with pytest.raises(UserError, match="is not the same here"):
        rebuild_job(description, resolver)
