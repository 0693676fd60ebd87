"""`make simulate`: how often intervals hold the truth, and how often equal detectors differ.

Each trial draws a corpus and two detectors from known rates, so the true scores can be worked out.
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
from affectbench.core.statistics import LEVEL

LEAST_COVERAGE, MOST_FALSE_ALARMS = 0.93, 0.065
COMMON = (0.35, 0.25, 0.2, 0.1)


@dataclass(frozen=True)
class Setting:
    groups: int
    shares: tuple[float, ...] = COMMON
    copies: int | Literal["heavy-tailed"] = 1
    recall: float = 0.7
    precision: float = 0.6
    mirrored: bool = False
    """The second detector swaps precision and recall: the same F1 by other means."""
    alike: float = 0.0
    """The share of the groups in which the second detector copies the first."""
    single_label: bool = False
    worse: float = 0.0
    """By how much the second detector's precision and recall are lower."""


SETTINGS = {
    "1,000 independent texts": Setting(1000),
    "300 texts, single-label": Setting(300, (0.4, 0.3, 0.2, 0.1), single_label=True),
    "300 texts, nearly perfect detectors": Setting(300, recall=0.99, precision=0.99),
    "300 texts, poor detectors": Setting(300, recall=0.05, precision=0.3),
    "300 texts, precise against sensitive": Setting(300, recall=0.9, precision=0.4, mirrored=True),
    "1,000 texts, detectors 97% alike": Setting(1000, alike=0.97),
    "300 texts, each tripled": Setting(300, copies=3),
    "40 texts, each 25 times": Setting(40, copies=25),
    "300 texts, a few of them viral": Setting(300, copies="heavy-tailed"),
    "1,000 texts, emotions of 0.3% to 20%": Setting(1000, (0.2, 0.05, 0.02, 0.01, 0.005, 0.003)),
    "1,000 texts, 28 emotions of 1.2%": Setting(1000, (0.012,) * 28),
    "500 texts, 200 emotions of 0.5%": Setting(500, (0.005,) * 200),
    "300 texts, unequal detectors": Setting(300, worse=0.1),
    "30 texts, unequal detectors": Setting(30, recall=0.9, precision=0.9, worse=0.3),
    "30 texts": Setting(30),
    "30 texts, good detectors": Setting(30, recall=0.95, precision=0.9),
    "30 texts, single-label": Setting(30, (0.5, 0.3, 0.2), single_label=True),
    "30 texts, emotions of 8%": Setting(30, (0.08,) * 4),
    "12 texts": Setting(12, (0.5, 0.3)),
}


def _detector(
    setting: Setting, gold: np.ndarray, second: bool, random: np.random.Generator
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """Its labels, and its true metrics for each emotion."""
    shares = np.array(setting.shares)
    rates = np.array([setting.recall, setting.precision]) - setting.worse * second
    recall, precision = rates[::-1] if second and setting.mirrored else rates
    if setting.single_label:
        others = len(shares) - 1
        step = np.where(
            random.random(len(gold)) < recall, 0, 1 + random.integers(others, size=len(gold))
        )
        said = np.eye(len(shares), dtype=bool)[(gold.argmax(axis=1) + step) % len(shares)]
        false_rate = np.full(len(shares), (1 - recall) / others)
    else:
        false_rate = shares * recall * (1 / precision - 1) / (1 - shares)
        # Half of a text's luck is shared by its emotions, as a hard text is hard for all of them.
        luck = np.where(
            random.random(gold.shape) < 0.5,
            random.random((len(gold), 1)),
            random.random(gold.shape),
        )
        said = np.where(gold, luck < recall, luck > 1 - false_rate)
    tp, fp = shares * recall, (1 - shares) * false_rate
    return said, {
        "accuracy": 1 - fp - (shares - tp),
        "precision": tp / (tp + fp),
        "recall": tp / shares,
        "f1": 2 * tp / (tp + fp + shares),
    }


def _trial(setting: Setting, random: np.random.Generator) -> dict[str, list[bool | None]]:
    """For each kind of figure, whether it held; None where the product said "too few"."""
    shares, count = np.array(setting.shares), setting.groups
    if setting.single_label:
        gold = np.eye(len(shares), dtype=bool)[random.choice(len(shares), count, p=shares)]
    else:
        gold = random.random((count, len(shares))) < shares
    first, truth = _detector(setting, gold, False, random)
    second, other = _detector(setting, gold, True, random)
    second = np.where(random.random((count, 1)) < setting.alike, first, second)
    heavy = np.minimum(random.zipf(2, count), 100)
    groups = np.repeat(
        np.arange(count), heavy if isinstance(setting.copies, str) else setting.copies
    )
    emotions = tuple(f"e{number}" for number in range(len(shares)))
    a, b = resample(
        [
            Outcomes(
                emotions,
                gold[groups].astype(np.int8),
                said,
                top_choices(said, said) if setting.single_label else None,
            )
            for said in (first[groups], second[groups])
        ],
        groups,
    )

    def holds(low: float | None, high: float | None, true: float) -> bool | None:
        return None if low is None or high is None else bool(low <= true <= high)

    held: dict[str, list[bool | None]] = defaultdict(list)
    if not (found := gold.any(axis=0)).any():
        return {"macro_f1": [None]}
    overall = {f"macro_{m}": truth[m][found].mean() for m in ("f1", "precision", "recall")}
    overall["accuracy"] = setting.recall if setting.single_label else truth["accuracy"].mean()
    for each in intervals.overall(a, emotions):
        if each.metric in overall:
            held[each.metric].append(holds(each.low, each.high, overall[each.metric]))
    for place, estimates in enumerate(intervals.by_emotion(a).values()):
        for each in estimates:
            held[f"one {each.metric}"].append(holds(each.low, each.high, truth[each.metric][place]))
    true_gaps = {
        "macro_f1": (truth["f1"] - other["f1"])[found].mean(),
        "accuracy": (truth["accuracy"] - other["accuracy"]).mean(),
    }
    for test in paired_differences(a, b):
        true_gap = round(true_gaps[test.metric], 12)
        held[f"gap in {test.metric}"].append(holds(test.low, test.high, true_gap))
        if not true_gap:
            held[f"test of {test.metric}"].append(test.p_uncorrected >= LEVEL)
    return held


@dataclass(frozen=True)
class Result:
    given: float
    """The share of trials with an interval for macro-F1."""
    coverage: dict[str, float]
    """Among the intervals that were given."""
    false_alarms: float


def simulate(setting: Setting, trials: int) -> Result:
    random, held = np.random.default_rng(0), defaultdict(list)
    for _ in range(trials):
        for name, values in _trial(setting, random).items():
            held[name] += values
    judged = {name: [v for v in values if v is not None] for name, values in held.items()}
    rates = {name: float(np.mean(values)) for name, values in judged.items() if values}
    tests = {name: rates.pop(name) for name in list(rates) if name.startswith("test")}
    return Result(len(judged["macro_f1"]) / trials, rates, 1 - min(tests.values(), default=1))


def main() -> int:
    trials, missed = int(sys.argv[1]) if sys.argv[1:] else 2000, 0
    print(
        "| Setting | Interval given | Macro-F1 covered | Worst of all intervals | Equal detectors differ |"
    )
    print("|---|--:|--:|--:|--:|")
    for name, setting in SETTINGS.items():
        result = simulate(
            setting, trials // 4 if len(setting.shares) > 100 else trials
        )  # For time.
        worst = min(result.coverage, key=result.coverage.__getitem__)
        macro = f"{result.coverage['macro_f1']:.1%}" if result.given else "too few"
        alarms = "" if setting.worse else f"{result.false_alarms:.1%}"
        print(
            f"| {name} | {result.given:.0%} | {macro} | {result.coverage[worst]:.1%} ({worst}) | {alarms} |",
            flush=True,
        )
        missed += result.coverage[worst] < LEAST_COVERAGE or result.false_alarms > MOST_FALSE_ALARMS
    return int(missed > 0)


if __name__ == "__main__":
    sys.exit(main())
