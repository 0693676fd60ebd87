"""`make measuring`: whether shares can be trusted, and what a label is worth, on real corpora."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from affectbench.annotation.statistics import rank_by_uncertainty
from affectbench.core.corpus import Corpus, Examples
from affectbench.core.detections import Detections
from affectbench.core.labels import NOT_ANNOTATED
from affectbench.corpora.duplicates.groups import near_duplicate_groups
from affectbench.measurement.statistics.shares import estimate_shares
from affectbench.models.base import Context
from affectbench.models.encoders.embeddings import Embedders
from affectbench.models.encoders.vectors import VectorCache
from affectbench.models.registry import detector_spec
from event_trials import event_rows
from harness import Row, corpus
from measuring_speed import speed_rows
from regression_trials import regression_rows, weight_rows
from share_trials import Known, coverage, false_differences, false_trends, gains
from simulations import MAX_TYPE_1_ERROR_RATE, MIN_COVERAGE
from study_settings import real_inputs, study_rows

CORPORA, SIZES, TRIALS = ("brighter-ptbr", "brighter-eng"), (100, 400), 1000
ROUND, RANDOM_LABELS, SEEDS = 100, 800, range(10)


def detected(reference: str, data: Corpus, learned: np.ndarray, rows: np.ndarray) -> Detections:
    """With a column for each emotion that the corpus has labels for."""
    spec, texts = detector_spec(reference), data.items["text"]
    with TemporaryDirectory() as folder:
        context = Context(data.task, Path(folder))
        if spec.learns:
            is_dev = np.zeros(len(learned), bool)
            spec.train(Examples(texts[learned].to_list(), data.gold[learned], is_dev), context)
        found = spec.load(context).detect(texts[rows].to_list())
    columns = list(map(spec.emotions(data.task).index, data.task.emotions))
    return Detections(found.scores[:, columns], found.predicted[:, columns])


def embedded_corpus(name: str) -> Corpus:
    data = corpus(name)
    kept = (data.gold != NOT_ANNOTATED).all(axis=0)
    task = replace(data.task, emotions=tuple(np.array(data.task.emotions)[kept].tolist()))
    Embedders(detector_spec("blend").encoders, VectorCache()).embed(
        data.items["text"].to_list(), task.language, True
    )
    return replace(data, task=task, gold=data.gold[:, kept])


def known_texts(data: Corpus, reference: str) -> Known:
    """The test split stands for the user's texts. The detector learns from the other splits."""
    scored = np.flatnonzero(data.scored_rows())
    texts, found = (
        data.items["text"][scored],
        detected(reference, data, np.flatnonzero(~data.scored_rows()), scored),
    )
    duplicates = near_duplicate_groups(texts)
    return Known(data.gold[scored].astype(float), found.scores.astype(float), duplicates)


def share_rows(data: Corpus, reference: str) -> Iterator[Row]:
    """The groups are by length: a half, a third and a sixth."""
    known = known_texts(data, reference)
    lengths = data.items["text"].filter(data.scored_rows()).str.len_chars().to_numpy()
    groups = np.searchsorted(np.quantile(lengths, [1 / 2, 5 / 6]), lengths)
    for size in SIZES:
        name = f"{data.name}, {reference}, {size} labels"
        for design, sizes in (("one draw", [size]), ("topped up by group", [size // 2] * 2)):
            held = coverage(known, sizes, groups, TRIALS, by_groups=len(sizes) > 1)
            for where, own in zip(("overall", "by group"), held, strict=True):
                yield Row(
                    f"{name}, {design}: least coverage {where}, %",
                    100 * own.min(),
                    100 * MIN_COVERAGE,
                    f"mean {own.mean():.1%}",
                    True,
                )
        for errs_more in (False, True):
            how = ", one group blind" * errs_more
            each, any_of_them = false_differences(known, size, errs_more, TRIALS)
            trends = false_trends(known, size, errs_more, TRIALS)
            most = 100 * MAX_TYPE_1_ERROR_RATE
            yield Row(
                f"{name}{how}: random groups differ, %",
                100 * any_of_them,
                most,
                f"worst emotion alone {each.max():.1%}",
                each.max() <= MAX_TYPE_1_ERROR_RATE,
                True,
            )
            yield Row(
                f"{name}{how}: worst false trend, %", 100 * trends.max(), most, "", True, True
            )
    by_error, by_width, widest = gains(known, SIZES[-1], 4 * TRIALS)
    each = ", ".join(
        f"{e} {gain:.2f}" for e, gain in zip(data.task.emotions, by_error, strict=True)
    )
    target = 1.4 if (data.name, reference) == ("brighter-ptbr", "blend") else 0.99
    yield Row(
        f"{name}: worth, by squared error",
        by_error.mean(),
        target,
        f"{each}; by interval {by_width.mean():.2f}; widest {widest:.3f}",
        widest <= 1,
    )
    yield agreement_row(name, known)


def agreement_row(name: str, known: Known) -> Row:
    """It takes the unlabelled texts as a sample apart, and tunes its weight for that."""
    from ppi_py import ppi_mean_pointestimate

    random, whole, same, own = np.random.default_rng(0), known.partition(), [], []
    for sample in (each for _ in range(100) for each in known.sampled([SIZES[-1]], random)):
        rows, shares = sample.is_labelled, estimate_shares(sample, whole)
        labelled = sample.labels[rows], sample.scores[rows]
        # Where the detector would widen the interval, the labels stand alone: a weight of 0.
        theirs = [
            ppi_mean_pointestimate(*labelled, sample.scores, lam=lam).item()
            for lam in (sample.score_coefficient, 0)
        ]
        same.append(np.abs(shares.share[0] - theirs).min())
        own.append(
            abs(shares.share[0] - ppi_mean_pointestimate(*labelled, sample.scores[~rows]).item())
        )
    told = f"with its own weight: mean {100 * np.mean(own):.2f}, most {100 * max(own):.2f}"
    return Row(
        f"{name}: points from ppi_py at our weight", 100 * max(same), 0.001, told, True, True
    )


def learning_curve(data: Corpus, chooses: bool, seed: int) -> list[float]:
    """Macro-F1 on the test split after each round. The first is at random."""
    scored, pool = np.flatnonzero(data.scored_rows()), np.flatnonzero(~data.scored_rows())
    pool, gold, curve = np.random.default_rng(seed).permutation(pool), data.gold[scored] == 1, []
    for size in range(ROUND, RANDOM_LABELS + 1, ROUND):
        found = detected(
            "blend", data, pool[:size], np.concatenate([scored, pool[size:][: len(pool) * chooses]])
        )
        said, rest = found.predicted[: len(scored)], slice(len(scored), None)
        curve.append(np.mean(2 * (said & gold).sum(axis=0) / (said.sum(axis=0) + gold.sum(axis=0))))
        if chooses:
            pool[size:] = pool[size:][rank_by_uncertainty(found.scores[rest])]
    return curve


def training_row(data: Corpus) -> Row:
    at_random, chosen = (
        np.mean([learning_curve(data, c, seed) for seed in SEEDS], axis=0) for c in (False, True)
    )
    sizes = np.arange(1, len(chosen) + 1) * ROUND
    needed = np.interp(at_random[-1], np.maximum.accumulate(chosen), sizes, right=np.inf)
    curves = f"chosen {chosen.round(3).tolist()}, at random {at_random.round(3).tolist()}"
    work = f"{data.name}: chosen labels for the macro-F1 of {RANDOM_LABELS} random ones, as a share"
    return Row(work, needed / RANDOM_LABELS, 0.75, curves, True, True)


def rows(parts: list[str]) -> Iterator[Row]:
    for data in map(embedded_corpus, CORPORA if {"shares", "training"} & {*parts} else ()):
        for reference in ("lexicon", "blend") if "shares" in parts else ():
            yield from share_rows(data, reference)
        if "training" in parts:
            yield training_row(data)
    if "studies" in parts:
        yield from study_rows(*real_inputs(), TRIALS)
    if {"events", "regression", "weights"} & {*parts}:
        known = known_texts(embedded_corpus("brighter-ptbr"), "blend")
        votes, months, _ = real_inputs()
        if "events" in parts:
            yield from event_rows(known, months, TRIALS)
        if "regression" in parts:
            yield from regression_rows(known, votes, TRIALS)
        if "weights" in parts:
            yield from weight_rows(known, TRIALS)
    if "speed" in parts:
        yield from speed_rows()


def main() -> int:
    missed = 0
    for row in rows(
        sys.argv[1:]
        or ["shares", "studies", "events", "regression", "weights", "training", "speed"]
    ):
        print(row, flush=True)
        missed += not row.met
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
