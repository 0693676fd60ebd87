"""The predictions that sampling and measuring go by."""

import shlex
from collections.abc import Sequence

from ...benchmarking.result import BenchmarkResult
from ...core.corpus import Sample
from ...core.errors import UserError
from ...corpora.queries.versions import CorpusVersion
from ...detection.queries.evaluations import (
    Evaluation,
    get_evaluation,
    is_imported,
    scored_evaluations,
)
from ...detection.references import detector_specs, specs_used, with_baselines
from ...measurement.queries import last_measured_with
from ...models.base import DetectorSpec
from ...models.lexicons import nrc
from ...models.llm.model import LanguageModel
from ...runs.run import Run
from ...tasks.measuring import select_detector
from ...tasks.scoring import score
from ...tasks.validation import validate_labels, validate_predictions
from ...workspace.progress import log
from .detection import detect_with

Guide = DetectorSpec | Evaluation
"""A detector to run, or predictions that are all there."""


def named_guide(reference: str, version: CorpusVersion) -> Guide:
    for each in scored_evaluations(version.id):
        if each.detector == reference and is_imported(each):
            return each
    return detector_specs([reference])[0]


def favoured_guide(version: CorpusVersion, run: Run, must_learn: bool = False) -> Guide:
    """Of the leaderboard, to which it adds the cheap detectors and the one last measured with."""
    cheap = ["tfidf"] if must_learn else ["lexicon", "tfidf"]
    if not version.labelled_texts or run.is_dry:
        spec = _fallback(cheap[0], version)
        log.info("With no labels to choose a detector by, %s is used", spec.name)
        return spec
    validate_labels(version)
    specs = specs_used(version.corpus)
    tried = [
        specs.get(name) for name in dict.fromkeys([*cheap, *last_measured_with(version.corpus)])
    ]
    _score_on_labels([s for s in tried if s and not isinstance(s, LanguageModel)], version, run)
    return select_detector(version, must_learn) or _fallback(cheap[0], version)


def _fallback(name: str, version: CorpusVersion) -> DetectorSpec:
    """Returns the detector to use where the labels choose none, if it knows the language."""
    if name == "lexicon" and version.language not in nrc.LANGUAGES:
        raise UserError(
            f"There is no lexicon for '{version.language}', and {version.corpus} has too few labels to "
            f"train a detector on.\nDraw a sample and label it: `affectbench sample "
            f"{shlex.quote(version.corpus)} --size 400 --output sheet.xlsx`. "
            "Or name a detector with --detector."
        )
    return detector_specs([name])[0]


def _score_on_labels(specs: Sequence[DetectorSpec], version: CorpusVersion, run: Run) -> None:
    """With the baselines. One that fails, as with too few labels to learn from, stays off the board."""
    labelled = version.labelled_texts
    there = {each.detector for each in scored_evaluations(version.id) if each.n == labelled}
    if specs := [spec for spec in with_baselines(list(specs), version) if spec.name not in there]:
        result = BenchmarkResult(version.corpus, version.id, Sample(labelled, 0))
        jobs = detect_with(specs, version, result, run)
        score(
            version,
            [job.evaluation for job in jobs if validate_predictions(job.evaluation, result)],
        )


def predictions_of(guide: Guide, version: CorpusVersion, sample: Sample, run: Run) -> Evaluation:
    if isinstance(guide, Evaluation):
        return guide
    if version.labelled_texts:
        validate_labels(version)
        _score_on_labels([], version, run)
    result = BenchmarkResult(version.corpus, version.id, sample)
    jobs = detect_with([guide], version, result, run, measures=True)
    score(version, [job.evaluation for job in jobs if validate_predictions(job.evaluation, result)])
    result.raise_any()
    return get_evaluation(jobs[0].evaluation.id)
