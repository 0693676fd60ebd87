"""Whole commands, with the servers up. Both sides are new processes, so both pay for loading."""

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
BARE = """
import sys, polars
from affectbench.core.corpus import DetectionTask
from affectbench.models.base import Context
from affectbench.models.registry import detector_spec
texts = polars.read_csv(sys.argv[1])["text"].to_list()
print(detector_spec(sys.argv[2]).load(Context(DetectionTask("en", ()), None)).detect(texts).predicted[:, 1].sum())
"""


def output_of(*command: str | Path, **variables: str) -> str:
    environment = os.environ | variables
    return subprocess.check_output(command, env=environment, stderr=subprocess.PIPE, text=True)


def new_tweets(count: int) -> Path:
    """A file whose name and texts are new to the warehouse, so that nothing is stored for it."""
    tweets, mark = corpus("dair-emotion"), uuid4().hex[:6]
    labels = pl.Series(tweets.task.emotions)[tweets.gold.argmax(axis=1)]
    rows = tweets.items.select(pl.col("text") + f" {mark}", label=labels)
    file = Settings().folder("bench") / f"tweets-{mark}.csv"
    rows.unique("text", maintain_order=True).head(count).write_csv(file)
    return file


def short_commands() -> Iterator[Row]:
    theirs = partial(
        output_of,
        released_programs() / "affectbench",
        AFFECTBENCH_HOME=str(Settings().folder("released-workspace")),
    )
    sides = (partial(output_of, *COMMAND), theirs)

    def from_file_to_leaderboard(command: Callable[..., str], file: Path) -> None:
        command("ingest", file, "--language", "en")
        command("benchmark", file.stem, "--detector", "lexicon")

    try:
        for side in sides:  # This starts the servers.
            from_file_to_leaderboard(side, new_tweets(20))
        file = new_tweets(20)
        seconds, their_seconds = (
            timed(partial(from_file_to_leaderboard, side, file))[1] for side in sides
        )
        score = f"SELECT n, round(macro_f1::numeric, 6) AS f1 FROM leaderboard WHERE corpus = '{file.stem}' AND detector = 'lexicon'"
        found, expected = (json.loads(side("sql", score, "--format", "json")) for side in sides)
    finally:
        theirs("down")
    yield Row(
        f"`ingest` and `benchmark` of 20 texts, against release {RELEASE}",
        their_seconds / seconds,
        2,
        "equal macro-F1",
        found == expected != [],
    )


def whole_commands() -> Iterator[Row]:
    file = new_tweets(5000)
    output_of(*COMMAND, "ingest", file, "--language", "en")
    benchmark = [*COMMAND, "benchmark", file.stem, "--detector", DETECTOR]

    joyful, their_seconds = timed(lambda: output_of(sys.executable, "-c", BARE, file, DETECTOR))
    first, seconds = timed(lambda: output_of(*benchmark))
    (stored,) = query(
        "SELECT count(*) FROM predictions WHERE corpus = :corpus AND detector = 'encoder' AND emotion = 'joy' AND predicted",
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

    importing = min(
        timed(lambda: output_of(sys.executable, "-c", "from prefect import flow, task"))[1]
        for _ in range(3)
    )
    again, seconds = min(
        (timed(lambda: output_of(*benchmark)) for _ in range(3)), key=lambda each: each[1]
    )
    yield Row(
        "The same command again, time against importing Prefect",
        seconds / importing,
        4,
        "the same table",
        again == first,
        at_most=True,
    )


def first_prediction() -> Iterator[Row]:
    folder = Settings().folder("bench") / f"exported-{uuid4().hex[:6]}"
    output_of(*COMMAND, "export", "tfidf", "--trained-on", "brighter-ptbr", "--output", folder)
    ours = "import sys, affectbench; print(affectbench.load(sys.argv[1]).predict('Que ódio, que raiva!')[0, 1])"
    rounds = [
        [
            timed(partial(output_of, sys.executable, "-c", code, folder))
            for code in (ours, "import sklearn, polars")
        ]
        for _ in range(7)
    ]
    seconds, their_seconds = (
        min(seconds for _, seconds in side) for side in zip(*rounds, strict=True)
    )
    yield Row(
        "A new process to the first prediction of an exported `tfidf`, time against importing scikit-learn and polars",
        seconds / their_seconds,
        1.5,
        "an angry text is labelled anger",
        all("anger" in said for (said, _), _ in rounds),
        at_most=True,
    )
