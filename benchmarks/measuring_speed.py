"""What `measure` adds to the detection of a million texts, with the fastest detector, and what controls add."""

import os
import subprocess
from collections.abc import Iterator
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import numpy as np
import polars as pl
from scale import COMMAND, measured

from harness import Row, comment_pairs, timed

TEXTS, LABELS = int(os.environ.get("TEXTS", 1_000_000)), 1000
BY = ["date:month", "side"]


def _labelled_corpus(home: Path) -> None:
    day = pl.lit(date(2024, 1, 1)) + pl.duration(days=pl.col("id") % 364)
    posts = comment_pairs(TEXTS).with_row_index("id")
    emotions = [name for name in posts.columns if name not in ("id", "text")]
    random = np.random.default_rng(0)
    posts.select(
        "id",
        "text",
        date=day,
        side=pl.col("id") % 3,
        source=random.choice(["news", "blog", "forum", "chat", "video"], TEXTS),
        likes=random.pareto(1, TEXTS).astype(int),
    ).write_csv(home / "posts.csv")
    measured("ingest", home / "posts.csv", "--language", "en")
    options = f"--size={LABELS}", f"--emotions={','.join(emotions)}", "--by=date:month"
    measured("sample", "posts", *options, "--output", home / "sheet.csv")
    drawn = pl.read_csv(home / "sheet.csv")["id"].cast(pl.UInt32).to_frame()
    drawn.join(posts, "id").write_csv(home / "filled.csv")
    measured("add-labels", home / "filled.csv", "--corpus", "posts")


def speed_rows() -> Iterator[Row]:
    for name in ("AFFECTBENCH_DATABASE_URL", "AFFECTBENCH_PREFECT_URL"):
        os.environ.pop(name, None)
    with TemporaryDirectory(prefix="affectbench-") as home:
        os.environ["AFFECTBENCH_HOME"] = home
        try:
            _labelled_corpus(Path(home))
            whole, detection = _timed_measurement()
            repeated, controlled = (_timed_repeat(each) for each in ([], ["source", "likes:log"]))
        finally:
            subprocess.run([*COMMAND, "down"], capture_output=True)
    work = f"What measure adds to detecting {TEXTS:,} texts with lexicon, by month and by side"
    yield Row(
        work, whole / detection - 1, 0.2, f"{whole:.0f} s against {detection:.0f} s", True, True
    )
    work = "What two controls add to that, against 10 s or a repeated measure if that is longer"
    added = controlled - repeated
    yield Row(work, added / max(10, repeated), 1, f"{added:.1f} s to {repeated:.1f} s", True, True)


def _timed_repeat(controls: list[str]) -> float:
    from affectbench import flows

    return timed(lambda: flows.measure("posts", "lexicon", BY, control=controls))[1]


def _timed_measurement() -> tuple[float, float]:
    """The flow's seconds, and those of its step that finds, detects and stores the texts to do."""
    from affectbench.cli.common import connect_prefect

    connect_prefect()
    from affectbench import flows
    from affectbench.flows.steps import detection

    detect, seconds = detection.detect, {}

    def timed_detect(job: Any, run: Any) -> None:
        _, seconds[job.name] = timed(lambda: detect(job, run))

    with patch.object(detection, "detect", timed_detect):
        _, whole = timed(lambda: flows.measure("posts", "lexicon", BY))
    return whole, seconds["lexicon"]
