"""Ranking detectors by how well their scores fit the labels, and the candidates to rank.

`flows/steps/detector_choice.py` chooses by it, for `measure` and `sample`. The choice decides how
narrow a share's interval is, and not whether the interval is valid.
"""

import shlex

import numpy as np

from ..annotation.queries.population import Population, load_population, load_predictions
from ..core.detections import BASELINES
from ..core.errors import UserError
from ..core.labels import NOT_ANNOTATED
from ..core.options import option
from ..corpora.queries.versions import CorpusVersion, get_version
from ..detection.queries.evaluations import Evaluation, is_imported, scored_evaluations
from ..detection.resolution.references import detector_specs, specs_used_on
from ..detection.terms import spec_terms
from ..models.base import DetectorSpec
from ..models.lexicons import nrc
from ..models.llm.model import LanguageModel
from ..workspace.commercial_use import refused_terms
from ..workspace.progress import log
from .queries import last_detector

DetectorChoice = DetectorSpec | Evaluation
"""A detector that still has to run, or predictions that are already stored."""


def default_candidates(corpus: str, must_learn: bool) -> list[DetectorSpec]:
    """Return the detectors to score before choosing: the cheap ones, and the one last measured with.

    An LLM is left out, since scoring it may cost money.
    """
    names = _cheap_detectors(must_learn)
    last_used = last_detector(corpus)
    if last_used and last_used not in names:
        names.append(last_used)
    specs = specs_used_on(corpus)
    candidates = [specs[name] for name in names if name in specs]
    return [
        spec
        for spec in candidates
        if not isinstance(spec, LanguageModel) and not refused_terms(spec_terms(spec))
    ]


def fallback_detector(version: CorpusVersion, must_learn: bool) -> DetectorSpec:
    """Return the cheapest detector, for when there are too few labels to choose by.

    Raises:
        UserError: It is the lexicon, which lacks the corpus's language or may not be used.
    """
    name = _cheap_detectors(must_learn)[0]
    obstacle = None
    if version.language not in nrc.LANGUAGES:
        obstacle = f"There is no lexicon for '{version.language}'"
    elif refused_terms([nrc.TERMS]):
        obstacle = "AFFECTBENCH_COMMERCIAL rules out the NRC lexicon"
    if name == "lexicon" and obstacle:
        raise UserError(
            f"{obstacle}, and {version.corpus} has too few labels to "
            f"train a detector on.\nDraw a sample and label it: `affectbench sample "
            f"{shlex.quote(version.corpus)} --size 400 --output sheet.xlsx`. "
            f"Or name a detector with {option('detector')}."
        )
    return detector_specs([name])[0]


def _cheap_detectors(must_learn: bool) -> list[str]:
    return ["tfidf"] if must_learn else ["lexicon", "tfidf"]


def best_scored_detector(version: CorpusVersion, must_learn: bool) -> DetectorChoice | None:
    """Choose the best detector on the leaderboard that can score all texts without LLM requests.

    Args:
        version: The corpus version, which must have labels.
        must_learn: Consider only detectors that are trained on labels, as active learning needs.

    Returns:
        Its predictions if they are imported or complete, or else its spec. None if none qualifies.
    """
    specs = specs_used_on(version.corpus)
    for evaluation, explained in rank_detectors(version):
        name = evaluation.detector
        spec = specs.get(name)
        if must_learn and not (spec and spec.needs_training):
            continue
        if refused_terms(evaluation_terms(evaluation)):
            continue
        is_complete = len(evaluation.selection) == version.texts
        if is_imported(evaluation) or (is_complete and not must_learn):
            choice = evaluation
        elif spec and not isinstance(spec, LanguageModel):
            choice = spec
        else:
            message = "%s fits the labels better. To run it on all texts, name it with %s."
            log.warning(message, name, option("detector"))
            continue
        message = "%s is used: its scores explain %.0f%% of the labels' variance"
        log.info(message, name, 100 * explained)
        return choice
    return None


def evaluation_terms(evaluation: Evaluation) -> list[str]:
    """Return the terms of an evaluation's detector. If none are recorded, those of its spec."""
    if evaluation.terms:
        return [evaluation.terms]
    spec = specs_used_on(get_version(evaluation.version_id).corpus).get(evaluation.detector)
    return spec_terms(spec) if spec and not is_imported(evaluation) else []


def rank_detectors(version: CorpusVersion) -> list[tuple[Evaluation, float]]:
    """Rank the detectors that were scored on all labelled texts, best first, without the baselines.

    Returns:
        Each evaluation, with the fraction of the labels' variance that its scores explain, as a mean
        over the emotions. This, and not F1, is what narrows a prediction-powered interval.
    """
    labelled = load_population(version, only_labelled=True)
    ranking = [
        (evaluation, _mean_explained_variance(evaluation, labelled))
        for evaluation in scored_evaluations(version.id)
        if evaluation.detector not in BASELINES and evaluation.n == version.labelled_texts
    ]
    return sorted(ranking, key=lambda pair: -pair[1])


def _mean_explained_variance(evaluation: Evaluation, labelled: Population) -> float:
    """Average over the corpus's emotions. One that the detector does not name counts as 0."""
    emotions = labelled.version.emotions
    predictions = load_predictions(evaluation, emotions, only_labelled=True)
    total = 0.0
    for emotion in predictions.emotions:
        labels = labelled.gold(emotion)
        is_annotated = labels != NOT_ANNOTATED
        scores = np.nan_to_num(predictions.scores(emotion)[is_annotated])
        total += _explained_variance(scores, labels[is_annotated])
    return total / len(emotions)


def _explained_variance(scores: np.ndarray, labels: np.ndarray) -> float:
    """Return the fraction of the labels' variance that the scores explain.

    It is Pearson's correlation squared, and 0 if the correlation is negative or undefined.
    """
    if not len(labels) or not np.ptp(scores) or not np.ptp(labels):
        return 0.0
    correlation = float(np.corrcoef(scores, labels)[0, 1])
    return max(correlation, 0) ** 2
