"""What `measure` adds to the detection of a million texts, with the fastest detector."""

import os
import subprocess
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

import polars as pl
from scale import COMMAND, measured

from harness import Row, comment_pairs, timed

TEXTS, LABELS = int(os.environ.get("TEXTS", 1_000_000)), 1000


def _labelled_corpus(home: Path) -> None:
    day = pl.lit(date(2024, 1, 1)) + pl.duration(days=pl.col("id") % 364)
    posts = comment_pairs(TEXTS).with_row_index("id")
    emotions = [name for name in posts.columns if name not in ("id", "text")]
    posts.select("id", "text", date=day, side=pl.col("id") % 3).write_csv(home / "posts.csv")
    measured("ingest", home / "posts.csv", "--language", "en")
    options = f"--size={LABELS}", f"--emotions={','.join(emotions)}", "--by=date:month"
    measured("sample", "posts", *options, "--output", home / "sheet.csv")
    drawn = pl.read_csv(home / "sheet.csv")["id"].cast(pl.UInt32).to_frame()
    drawn.join(posts, "id").write_csv(home / "filled.csv")
    measured("add-labels", home / "filled.csv", "--corpus", "posts")


def speed_row() -> Row:
    for name in ("AFFECTBENCH_DATABASE_URL", "AFFECTBENCH_PREFECT_URL"):
        os.environ.pop(name, None)
    with TemporaryDirectory(prefix="affectbench-") as home:
        os.environ["AFFECTBENCH_HOME"] = home
        try:
            _labelled_corpus(Path(home))
            whole, detection = _timed_measurement()
        finally:
            subprocess.run([*COMMAND, "down"], capture_output=True)
    work = f"What measure adds to detecting {TEXTS:,} texts with lexicon, by month and by side"
    return Row(
        work, whole / detection - 1, 0.2, f"{whole:.0f} s against {detection:.0f} s", True, True
    )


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
        _, whole = timed(lambda: flows.measure("posts", "lexicon", ["date:month", "side"]))
    return whole, seconds["lexicon"]
