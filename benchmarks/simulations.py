"""`make simulate`: the coverage of the scores' intervals, and the type I error of their tests.

Each trial draws a corpus and two detectors from known rates, so the true scores are known.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass
from typing import Literal

import numpy as np

from affectbench.benchmarking.statistics import intervals
from affectbench.benchmarking.statistics.differences import paired_differences
from affectbench.benchmarking.statistics.outcomes import Outcomes, top_choices
from affectbench.benchmarking.statistics.resampling import resample
from affectbench.core.statistics import SIGNIFICANCE_LEVEL

MIN_COVERAGE = 0.93
MAX_TYPE_1_ERROR_RATE = 0.065
DEFAULT_SHARES = (0.35, 0.25, 0.2, 0.1)


@dataclass(frozen=True)
class Setting:
    """The distribution that a trial draws its corpus and its two detectors from."""

    groups: int
    """The number of independent texts."""
    shares: tuple[float, ...] = DEFAULT_SHARES
    """Each emotion's prevalence."""
    copies: int | Literal["heavy-tailed"] = 1
    """How many times each independent text occurs."""
    recall: float = 0.7
    precision: float = 0.6
    mirrored: bool = False
    """The second detector swaps precision and recall, so its F1 is the same."""
    copied_share: float = 0.0
    """The share of the groups in which the second detector copies the first."""
    single_label: bool = False
    handicap: float = 0.0
    """By how much the second detector's precision and recall are lower."""


SETTINGS = {
    "1,000 independent texts": Setting(1000),
    "300 texts, single-label": Setting(300, (0.4, 0.3, 0.2, 0.1), single_label=True),
    "300 texts, nearly perfect detectors": Setting(300, recall=0.99, precision=0.99),
    "300 texts, poor detectors": Setting(300, recall=0.05, precision=0.3),
    "300 texts, precise against sensitive": Setting(300, recall=0.9, precision=0.4, mirrored=True),
    "1,000 texts, detectors 97% alike": Setting(1000, copied_share=0.97),
    "300 texts, each tripled": Setting(300, copies=3),
    "40 texts, each 25 times": Setting(40, copies=25),
    "300 texts, a few of them viral": Setting(300, copies="heavy-tailed"),
    "1,000 texts, emotions of 0.3% to 20%": Setting(1000, (0.2, 0.05, 0.02, 0.01, 0.005, 0.003)),
    "1,000 texts, 28 emotions of 1.2%": Setting(1000, (0.012,) * 28),
    "500 texts, 200 emotions of 0.5%": Setting(500, (0.005,) * 200),
    "300 texts, unequal detectors": Setting(300, handicap=0.1),
    "30 texts, unequal detectors": Setting(30, recall=0.9, precision=0.9, handicap=0.3),
    "30 texts": Setting(30),
    "30 texts, good detectors": Setting(30, recall=0.95, precision=0.9),
    "30 texts, single-label": Setting(30, (0.5, 0.3, 0.2), single_label=True),
    "30 texts, emotions of 8%": Setting(30, (0.08,) * 4),
    "12 texts": Setting(12, (0.5, 0.3)),
}


_TrueMetrics = dict[str, np.ndarray]
"""For each metric, its true value for each emotion."""
_Checks = dict[str, list[bool | None]]
"""For each kind of interval or test, whether each one was right. None where none was given."""


def _draw_gold(setting: Setting, random: np.random.Generator) -> np.ndarray:
    """Draw the labels of each group, in the shape (group, emotion)."""
    shares = np.array(setting.shares)
    if setting.single_label:
        return np.eye(len(shares), dtype=bool)[random.choice(len(shares), setting.groups, p=shares)]
    return random.random((setting.groups, len(shares))) < shares


def _draw_detector(
    setting: Setting, gold: np.ndarray, random: np.random.Generator, is_second: bool
) -> tuple[np.ndarray, _TrueMetrics]:
    """Draw a detector's predictions, and return them with its true metrics."""
    shares = np.array(setting.shares)
    handicap = setting.handicap if is_second else 0
    recall = setting.recall - handicap
    precision = setting.precision - handicap
    if is_second and setting.mirrored:
        recall, precision = precision, recall

    if setting.single_label:
        # An error chooses any of the other labels with equal probability.
        other_labels = len(shares) - 1
        is_right = random.random(len(gold)) < recall
        offset = np.where(is_right, 0, 1 + random.integers(other_labels, size=len(gold)))
        predicted = np.eye(len(shares), dtype=bool)[(gold.argmax(axis=1) + offset) % len(shares)]
        false_positive_rate = np.full(len(shares), (1 - recall) / other_labels)
    else:
        false_positive_rate = shares * recall * (1 / precision - 1) / (1 - shares)
        # Half of the decisions use their text's difficulty, so that its errors are correlated.
        uses_text = random.random(gold.shape) < 0.5
        difficulty = np.where(uses_text, random.random((len(gold), 1)), random.random(gold.shape))
        predicted = np.where(gold, difficulty < recall, difficulty > 1 - false_positive_rate)

    tp = shares * recall
    fp = (1 - shares) * false_positive_rate
    return predicted, {
        "accuracy": 1 - fp - (shares - tp),
        "precision": tp / (tp + fp),
        "recall": tp / shares,
        "f1": 2 * tp / (tp + fp + shares),
    }


def _draw_groups(setting: Setting, random: np.random.Generator) -> np.ndarray:
    """Return each text's group. All texts of a group have the same labels and predictions."""
    heavy_tailed = np.minimum(random.zipf(2, setting.groups), 100)
    sizes = heavy_tailed if setting.copies == "heavy-tailed" else setting.copies
    return np.repeat(np.arange(setting.groups), sizes)


def _covers(low: float | None, high: float | None, true_value: float) -> bool | None:
    return None if low is None or high is None else bool(low <= true_value <= high)


def _trial(setting: Setting, random: np.random.Generator) -> _Checks:
    """Draw a corpus and two detectors, and check their intervals and tests against the truth."""
    gold = _draw_gold(setting, random)
    predicted_a, truth_a = _draw_detector(setting, gold, random, is_second=False)
    predicted_b, truth_b = _draw_detector(setting, gold, random, is_second=True)
    is_copied = random.random((setting.groups, 1)) < setting.copied_share
    predicted_b = np.where(is_copied, predicted_a, predicted_b)
    groups = _draw_groups(setting, random)
    has_positives = gold.any(axis=0)
    if not has_positives.any():
        return {"macro_f1": [None]}

    emotions = tuple(f"e{number}" for number in range(len(setting.shares)))
    outcomes = []
    for predicted in (predicted_a[groups], predicted_b[groups]):
        top_choice = top_choices(predicted, predicted) if setting.single_label else None
        outcomes.append(Outcomes(emotions, gold[groups].astype(np.int8), predicted, top_choice))
    a, b = resample(outcomes, groups)

    checks: _Checks = defaultdict(list)
    true_overall = {
        f"macro_{metric}": truth_a[metric][has_positives].mean()
        for metric in ("f1", "precision", "recall")
    }
    true_overall["accuracy"] = (
        setting.recall if setting.single_label else truth_a["accuracy"].mean()
    )
    for estimate in intervals.overall(a, emotions):
        if estimate.metric in true_overall:
            true_value = true_overall[estimate.metric]
            checks[estimate.metric].append(_covers(estimate.low, estimate.high, true_value))

    for index, estimates in enumerate(intervals.by_emotion(a).values()):
        for estimate in estimates:
            true_value = truth_a[estimate.metric][index]
            checks[f"one {estimate.metric}"].append(
                _covers(estimate.low, estimate.high, true_value)
            )

    true_differences = {
        "macro_f1": (truth_a["f1"] - truth_b["f1"])[has_positives].mean(),
        "accuracy": (truth_a["accuracy"] - truth_b["accuracy"]).mean(),
    }
    for test in paired_differences(a, b):
        true_value = round(true_differences[test.metric], 12)
        checks[f"gap in {test.metric}"].append(_covers(test.low, test.high, true_value))
        if true_value == 0:
            assert test.p_uncorrected is not None
            checks[f"test of {test.metric}"].append(test.p_uncorrected >= SIGNIFICANCE_LEVEL)
    return checks


@dataclass(frozen=True)
class Result:
    """The rates over all trials of one setting."""

    interval_rate: float
    """The share of trials with an interval for macro-F1."""
    coverage: dict[str, float]
    """For each kind of interval, the share of those given that cover the true value."""
    type_1_error_rate: float
    """How often equal detectors differ significantly, on the metric where that is commonest."""


def simulate(setting: Setting, trials: int) -> Result:
    """Estimate the intervals' coverage and the tests' type I error rate by Monte Carlo."""
    random = np.random.default_rng(0)
    checks: dict[str, list[bool]] = defaultdict(list)
    for _ in range(trials):
        for name, results in _trial(setting, random).items():
            checks[name] += [result for result in results if result is not None]
    rates = {name: float(np.mean(results)) for name, results in checks.items() if results}
    coverage = {name: rate for name, rate in rates.items() if not name.startswith("test")}
    retention_rates = [rate for name, rate in rates.items() if name.startswith("test")]
    return Result(
        interval_rate=len(checks["macro_f1"]) / trials,
        coverage=coverage,
        type_1_error_rate=1 - min(retention_rates, default=1),
    )


def main() -> int:
    """Print a Markdown row for each setting. Return 1 if any is outside the limits."""
    trials = int(sys.argv[1]) if sys.argv[1:] else 2000
    print(
        "| Setting | Interval given | Macro-F1 covered | Worst of all intervals | Equal detectors differ |"
    )
    print("|---|--:|--:|--:|--:|")
    failed = False
    for name, setting in SETTINGS.items():
        is_slow = len(setting.shares) > 100
        result = simulate(setting, trials // 4 if is_slow else trials)
        worst, worst_coverage = min(result.coverage.items(), key=lambda item: item[1])
        cells = [
            name,
            f"{result.interval_rate:.0%}",
            f"{result.coverage['macro_f1']:.1%}" if result.interval_rate else "too few",
            f"{worst_coverage:.1%} ({worst})",
            "" if setting.handicap else f"{result.type_1_error_rate:.1%}",
        ]
        print(f"| {' | '.join(cells)} |", flush=True)
        if worst_coverage < MIN_COVERAGE or result.type_1_error_rate > MAX_TYPE_1_ERROR_RATE:
            failed = True
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
