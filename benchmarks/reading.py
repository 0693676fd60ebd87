"""The speed of reading a large CSV file with all checks and repairs, against an earlier release."""

import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import polars as pl

from affectbench.workspace.settings import Settings
from harness import Row, texts_of
from released import released_programs

_PEER = "6890192"
_ROWS = 1_000_000
_READ = """
import sys, time
try:
    from affectbench.corpora.building.build import CorpusSpec, build_corpus
    from affectbench.workspace.garbage_collection import collect_rarely
except ImportError:  # The peer has another layout.
    from affectbench.corpora.build import CorpusSpec, build_corpus
    from affectbench.runtime.garbage import collect_rarely
collect_rarely()
started = time.perf_counter()
# Without the option, that release refuses this valid file.
corpus = build_corpus(CorpusSpec(name="posts", language="pt", files=[sys.argv[1]], quoting="standard"))
print(time.perf_counter() - started, len(corpus.rows))
"""


def reading_csv() -> Iterator[Row]:
    """Compare the time to read a million posts with that of the earlier release."""
    path = Settings().folder("scratch") / "posts.csv"
    _write_posts(path)
    seconds, count = _time_reading(sys.executable, path)
    peer_seconds, peer_count = _time_reading(released_programs(_PEER) / "python", path)
    name = f"Reading a million rows of CSV, against release {_PEER}"
    yield Row(name, peer_seconds / seconds, 1, f"{count:,} texts in both", count == peer_count)


def _write_posts(path: Path) -> None:
    random = np.random.default_rng(0)
    texts = pl.Series([*texts_of("brighter-ptbr"), *texts_of("stock-tweets")])
    posts = {
        "id": range(_ROWS),
        "text": texts[random.integers(len(texts), size=_ROWS)],
        "author": random.integers(50_000, size=_ROWS),
    }
    pl.DataFrame(posts).write_csv(path)


def _time_reading(python: str | Path, path: Path) -> tuple[float, int]:
    """Read a file in a new process of this Python, and return the seconds and the number of texts."""
    output = subprocess.check_output([python, "-c", _READ, path], cwd=path.parent)
    seconds, count = output.split()
    return float(seconds), int(count)
