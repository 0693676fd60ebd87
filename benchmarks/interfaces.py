"""`make bench ARGS=interfaces`: time every command and Python function, each beside its limit.

Every time is that of a new process, once, with the servers running. The largest gaps come last.
"""

import argparse
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fnmatch import fnmatch
from itertools import product
from pathlib import Path

from interface_steps import LEFT_OUT, STEPS, Step, choose_steps
from interface_trial import Trial
from posts import COMMENTS_PER_TEXT
from scratch import copy_detector, new_workspace, scratch_folder

HEADER = "| Step | Texts | Seconds | Limit | Ratio | The limit is | Note |\n|---|---|--:|--:|--:|---|---|"
WORST_GAPS = 15


@dataclass(frozen=True)
class Timing:
    """A step's time on some texts, which prints as a row of a Markdown table."""

    step: Step
    texts: str
    seconds: float
    limit: float

    def __str__(self) -> str:
        figures = f"{self.seconds:.2f} | {self.limit:.2f} | {self.seconds / self.limit:.1f}"
        step = self.step
        return f"| {step.name} | {self.texts} | {figures} | {step.limit.value} | {step.note} |"


@dataclass(frozen=True)
class Failure:
    """A step that failed, or that needs one that did."""

    step: Step
    texts: str
    reason: str

    def __str__(self) -> str:
        reason = " ".join(self.reason.replace("|", "/").split())[-300:]
        return f"| {self.step.name} | {self.texts} | FAILED | | | | {reason} |"


def run_steps(steps: Sequence[Step], trial: Trial, texts: str) -> Iterator[Timing | Failure]:
    """Run the steps in turn. After a failure, go on with those that do not need its step."""
    done = set()
    for step in steps:
        missing = [name for name in step.needs if name not in done]
        if missing:
            yield Failure(step, texts, f"It needs {missing[0]}.")
            continue
        try:
            seconds = step.time(trial)
            done.add(step.name)
            yield Timing(step, texts, seconds, trial.limit(step.limit))
        except Exception as error:
            yield Failure(step, texts, str(error) or repr(error))


def run_trials(arguments: argparse.Namespace) -> Iterator[Timing | Failure]:
    """Run the chosen steps on each size and length, each time in a new workspace."""
    for size, length in product(arguments.sizes, arguments.lengths):
        with scratch_folder() as folder:
            copy_detector(arguments.detector, folder)
            with new_workspace(folder) as workspace:
                trial = Trial.prepare(workspace, size, length)
                yield from run_steps(arguments.steps, trial, f"{size:,} {length}")


def parse_arguments() -> argparse.Namespace:
    """Read the options, and refuse an unknown length or step."""
    names = [step.name for step in STEPS]
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"The steps: {', '.join(names)}.")

    def sizes(value: str) -> list[int]:
        return [int(size) for size in value.split(",")]

    def lengths(value: str) -> list[str]:
        if not set(value.split(",")) <= COMMENTS_PER_TEXT.keys():
            raise argparse.ArgumentTypeError(f"choose from {', '.join(COMMENTS_PER_TEXT)}")
        return value.split(",")

    def steps(value: str) -> list[Step]:
        chosen = []
        for pattern in value.split(","):
            matching = [name for name in names if fnmatch(name, pattern)]
            if not matching:
                raise argparse.ArgumentTypeError(f"no step is called {pattern}; --help lists them")
            chosen += matching
        return choose_steps(chosen)

    parser.add_argument("--sizes", type=sizes, default="2000,100000,1000000")
    parser.add_argument("--lengths", type=lengths, default="short,long")
    only = "steps or patterns, as in report,sql-*. The steps that they need run too"
    parser.add_argument("--only", dest="steps", type=steps, default="*", help=only)
    parser.add_argument("--detector", type=Path, help="an export, in place of training `tfidf`")
    return parser.parse_args()


def main() -> int:
    """Print each row as it comes, and then the largest gaps. Return 1 if any step failed."""
    arguments = parse_arguments()
    print(HEADER, flush=True)
    rows = []
    for row in run_trials(arguments):
        print(row, flush=True)
        rows.append(row)

    print()
    for interface, reason in LEFT_OUT.items():
        print(f"`{interface}` is not timed. {reason}")
    failures = [row for row in rows if isinstance(row, Failure)]
    for failure in failures:
        print(f"{failure.step.name} failed on {failure.texts} texts.")
    timings = [row for row in rows if isinstance(row, Timing)]
    timings.sort(key=lambda row: row.seconds - row.limit)
    print("\nThe most seconds over the limit, with the worst last:\n")
    print(HEADER, *timings[-WORST_GAPS:], sep="\n")
    return int(bool(failures))


if __name__ == "__main__":
    sys.exit(main())
