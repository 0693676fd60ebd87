"""The speed of whole commands, with the servers running.

Both sides of each comparison are new processes, so both pay for their imports.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from uuid import uuid4

import polars as pl

from affectbench.db.connection import query
from affectbench.workspace.settings import Settings
from harness import Row, corpus, timed
from released import RELEASE, released_programs

COMMAND = [sys.executable, "-m", "affectbench.cli"]
DETECTOR = "checkpoint,label_map.positive=joy,label_map.negative=sadness,name=encoder"
# A script that runs the detector alone, without Prefect or the warehouse.
BARE_DETECTOR = """
import sys, polars
from affectbench.core.corpus import DetectionTask
from affectbench.models.base import Context
from affectbench.models.registry import detector_spec
texts = polars.read_csv(sys.argv[1])["text"].to_list()
print(detector_spec(sys.argv[2]).load(Context(DetectionTask("en", ()), None)).detect(texts).predicted[:, 1].sum())
"""


def output_of(*command: str | Path, **variables: str) -> str:
    """Run a command with these extra environment variables, and return its standard output."""
    environment = os.environ | variables
    return subprocess.check_output(command, env=environment, stderr=subprocess.PIPE, text=True)


def fastest_of_three(*command: str | Path) -> tuple[str, float]:
    """Run a command three times, and return the output and the seconds of the fastest run."""
    runs = [timed(partial(output_of, *command)) for _ in range(3)]
    return min(runs, key=lambda run: run[1])


def new_tweets(count: int) -> Path:
    """Write a file whose name and texts are new to the warehouse, so that nothing is cached."""
    tweets = corpus("dair-emotion")
    suffix = uuid4().hex[:6]
    labels = pl.Series(tweets.task.emotions)[tweets.gold.argmax(axis=1)]
    rows = tweets.items.select(pl.col("text") + f" {suffix}", label=labels)
    file = Settings().folder("bench") / f"tweets-{suffix}.csv"
    rows.unique("text", maintain_order=True).head(count).write_csv(file)
    return file


def short_commands() -> Iterator[Row]:
    """Time the way from a small file to its leaderboard, against an earlier release."""
    ours = partial(output_of, *COMMAND)
    theirs = partial(
        output_of,
        released_programs() / "affectbench",
        AFFECTBENCH_HOME=str(Settings().folder("released-workspace")),
    )

    def from_file_to_leaderboard(command: Callable[..., str], file: Path) -> None:
        command("ingest", file, "--language", "en")
        command("benchmark", file.stem, "--detector", "lexicon")

    try:
        for side in (ours, theirs):  # This starts the servers.
            from_file_to_leaderboard(side, new_tweets(20))
        file = new_tweets(20)
        _, seconds = timed(partial(from_file_to_leaderboard, ours, file))
        _, their_seconds = timed(partial(from_file_to_leaderboard, theirs, file))
        score = f"SELECT n, round(macro_f1::numeric, 6) AS f1 FROM leaderboard WHERE corpus = '{file.stem}' AND detector = 'lexicon'"
        our_score = json.loads(ours("sql", score, "--format", "json"))
        their_score = json.loads(theirs("sql", score, "--format", "json"))
    finally:
        theirs("down")
    yield Row(
        f"`ingest` and `benchmark` of 20 texts, against release {RELEASE}",
        their_seconds / seconds,
        2,
        "equal macro-F1",
        bool(our_score) and our_score == their_score,
    )


def whole_commands() -> Iterator[Row]:
    """Measure the overhead of `benchmark` over its detector, and the time of a cached rerun."""
    file = new_tweets(5000)
    output_of(*COMMAND, "ingest", file, "--language", "en")
    benchmark = [*COMMAND, "benchmark", file.stem, "--detector", DETECTOR]

    joyful, their_seconds = timed(
        lambda: output_of(sys.executable, "-c", BARE_DETECTOR, file, DETECTOR)
    )
    first_table, seconds = timed(lambda: output_of(*benchmark))
    (stored,) = query(
        "SELECT count(*) FROM predictions WHERE corpus = :corpus AND is_current AND detector = 'encoder' AND emotion = 'joy' AND predicted",
        corpus=file.stem,
    )
    work = "`benchmark` with an encoder on 5,000 texts, time against the bare detector"
    yield Row(
        work,
        seconds / their_seconds,
        1.15,
        "as many texts labelled joy",
        stored[0] == int(joyful),
        at_most=True,
    )

    _, import_seconds = fastest_of_three(sys.executable, "-c", "from prefect import flow, task")
    second_table, seconds = fastest_of_three(*benchmark)
    yield Row(
        "The same command again, time against importing Prefect",
        seconds / import_seconds,
        4,
        "the same table",
        second_table == first_table,
        at_most=True,
    )


def first_prediction() -> Iterator[Row]:
    """Time a new process up to an export's first prediction, against the imports that it needs."""
    folder = Settings().folder("bench") / f"exported-{uuid4().hex[:6]}"
    output_of(*COMMAND, "export", "tfidf", "--trained-on", "brighter-ptbr", "--output", folder)
    ours = "import sys, affectbench; print(affectbench.load(sys.argv[1]).predict('Que ódio, que raiva!')[0, 1])"
    theirs = "import sklearn, polars"
    our_runs = []
    their_runs = []
    for _ in range(7):  # The sides alternate, so that a busy moment slows both.
        our_runs.append(timed(partial(output_of, sys.executable, "-c", ours, folder)))
        their_runs.append(timed(partial(output_of, sys.executable, "-c", theirs, folder)))
    seconds = min(elapsed for _, elapsed in our_runs)
    their_seconds = min(elapsed for _, elapsed in their_runs)
    yield Row(
        "A new process to the first prediction of an exported `tfidf`, time against importing scikit-learn and polars",
        seconds / their_seconds,
        1.5,
        "an angry text is labelled anger",
        all("anger" in output for output, _ in our_runs),
        at_most=True,
    )
