"""Reading a large CSV file, with all checks and repairs."""

import subprocess
import sys
from collections.abc import Iterator

import numpy as np
import polars as pl

from affectbench.workspace.settings import Settings
from harness import Row, texts_of
from released import released_programs

_PEER, _ROWS = "6890192", 1_000_000
_READ = """
import sys, time
from affectbench.corpora.build import CorpusSpec, build_corpus
try:
    from affectbench.workspace.garbage_collection import collect_rarely
except ImportError:  # The peer has another layout.
    from affectbench.runtime.garbage import collect_rarely
collect_rarely()
started = time.perf_counter()
# Without the option, that release refuses this valid file.
corpus = build_corpus(CorpusSpec(name="posts", language="pt", files=[sys.argv[1]], quoting="standard"))
print(time.perf_counter() - started, len(corpus.rows))
"""


def reading_csv() -> Iterator[Row]:
    path, random = Settings().folder("scratch") / "posts.csv", np.random.default_rng(0)
    texts = pl.Series([*texts_of("brighter-ptbr"), *texts_of("stock-tweets")])
    posts = {"id": range(_ROWS), "text": texts[random.integers(len(texts), size=_ROWS)]}
    pl.DataFrame(posts | {"author": random.integers(50_000, size=_ROWS)}).write_csv(path)
    (seconds, count), (their_seconds, their_count) = (
        map(float, subprocess.check_output([python, "-c", _READ, path], cwd=path.parent).split())
        for python in (sys.executable, released_programs(_PEER) / "python")
    )
    name = f"Reading a million rows of CSV, against release {_PEER}"
    yield Row(name, their_seconds / seconds, 1, f"{count:,.0f} texts in both", count == their_count)
