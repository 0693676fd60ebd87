"""Whole commands, with the servers up. Both sides are new processes, so both pay for loading."""

import subprocess
import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import polars as pl

from affectbench.db.connection import query
from affectbench.runtime.settings import Settings
from harness import Row, corpus, timed

COMMAND = [sys.executable, "-m", "affectbench.cli"]
DETECTOR = "checkpoint,label_map.positive=joy,label_map.negative=sadness,name=encoder"
BARE = """
import sys, polars
from affectbench.core.corpus import DetectionTask
from affectbench.models.base import Context
from affectbench.models.registry import detector_spec
texts = polars.read_parquet(sys.argv[1])["text"].to_list()
print(detector_spec(sys.argv[2]).load(Context(DetectionTask("en", ()), None)).detect(texts).predicted[:, 1].sum())
"""


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def whole_commands() -> Iterator[Row]:
    tweets, file = corpus("dair-emotion"), Settings().folder("bench") / "tweets.parquet"
    labels = pl.Series(tweets.task.emotions)[tweets.gold.argmax(axis=1)]
    tweets.items.select("text", label=labels).unique("text", maintain_order=True).head(
        5000
    ).write_parquet(file)
    output_of(*COMMAND, "ingest", file, "--language", "en")
    benchmark = [*COMMAND, "benchmark", "tweets", "--detector", DETECTOR]

    joyful, their_seconds = timed(lambda: output_of(sys.executable, "-c", BARE, file, DETECTOR))
    first, seconds = timed(lambda: output_of(*benchmark))
    (stored,) = query(
        "SELECT count(*) FROM predictions WHERE detector = 'encoder' AND emotion = 'joy' AND predicted"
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
    folder = Settings().folder("bench") / "exported"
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
