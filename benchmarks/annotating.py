"""`make bench ARGS=annotating`: the time from an answer to the next text, and what a kill loses."""

import json
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np
import psutil
from posts import EMOTIONS, make_posts
from scratch import Workspace, new_workspace, scratch_folder

from annotators import Annotator
from harness import Row, print_table

_ANNOTATORS = 20
_TEXTS_EACH = 500
_ANSWERS = 60
_MEAN_PAUSE_SECONDS = 1.0  # Several times as fast as anyone reads.
_KILLS = 5


def annotation_page(folder: Path) -> Iterator[Row]:
    """Time one annotator on 2,000 texts, and 20 at once on a million. Then kill the server."""
    make_posts(1_000_000, "short").drop(EMOTIONS).write_parquet(folder / "large.parquet")
    make_posts(2000, "short").drop(EMOTIONS).write_parquet(folder / "small.parquet")
    with new_workspace(folder) as workspace:
        (alone,) = _annotators(workspace, "small", 1)
        alone_seconds = np.percentile(_label(alone, 0, 2 * _ANSWERS), 95)
        crowd = _annotators(workspace, "large", _ANNOTATORS)
        with ThreadPoolExecutor(_ANNOTATORS) as threads:
            times = list(threads.map(_label, crowd, range(_ANNOTATORS), [_ANSWERS] * _ANNOTATORS))
        crowd_seconds = np.percentile(times, 95)
        is_whole = len(_stored(workspace)) == _ANNOTATORS * _ANSWERS

        check = (
            f"every answer is stored; {1000 * crowd_seconds:.0f} and {1000 * alone_seconds:.0f} ms"
        )
        name = "Answer to next text, 95th percentile: 20 annotators on a million texts, to one on 2,000"
        yield Row(name, crowd_seconds / alone_seconds, 2, check, is_whole, at_most=True)
        yield Row("The same, in units of 200 ms", crowd_seconds / 0.2, 1, check, is_whole, True)
        yield _lost_to_kills(workspace, crowd)


def _annotators(workspace: Workspace, corpus: str, count: int) -> list[Annotator]:
    workspace.run(f"ingest {corpus}.parquet --language en")
    names = ",".join(f"a{number}" for number in range(count))
    overlap = "--overlap 0.01" if count > 1 else ""
    said = workspace.run(
        f"annotate {corpus} --size {count * _TEXTS_EACH} --annotators {names} {overlap}"
    )
    return [Annotator(word) for word in said.split() if word.startswith("http://")]


def _label(annotator: Annotator, seed: int, count: int) -> list[float]:
    """Answer after random pauses, and return how long each next text took."""
    seconds = []
    for pause in np.random.default_rng(seed).exponential(_MEAN_PAUSE_SECONDS, count):
        time.sleep(pause)
        started = time.perf_counter()
        annotator.answer("joy")
        seconds.append(time.perf_counter() - started)
    return seconds


def _stored(workspace: Workspace) -> list[tuple[str, str]]:
    sql = "SELECT annotator, text FROM added_labels WHERE corpus = 'large' AND emotion = 'joy'"
    return workspace.query(sql)


def _lost_to_kills(workspace: Workspace, crowd: list[Annotator]) -> Row:
    """Kill the server while all answer without a pause. Each sends its last form again, as the page does."""
    acknowledged = set(_stored(workspace))
    unsent: dict[int, tuple[str, dict]] = {}

    def answer_until_killed(number: int) -> None:
        annotator = crowd[number]
        with suppress(httpx.TransportError):
            while annotator.text:
                text, form = unsent.setdefault(number, (annotator.text, annotator.form("joy")))
                assert annotator.send(**form) == 200
                acknowledged.add((f"a{number}", text))
                del unsent[number]

    lost = set()
    for _ in range(_KILLS):
        workspace.run("links renew small a0")  # It starts the server.
        server = json.loads((workspace.home / "annotation/server.pid").read_text())
        with ThreadPoolExecutor(_ANNOTATORS) as threads:
            working = threads.map(answer_until_killed, range(_ANNOTATORS))
            time.sleep(2)
            psutil.Process(server["pid"]).kill()
            list(working)
        lost |= acknowledged - set(_stored(workspace))
    stored = _stored(workspace)
    check = f"none of the {len(stored):,} is stored twice"
    name = f"Acknowledged answers lost in {_KILLS} kills of the server"
    return Row(name, len(lost), 0, check, len(stored) == len(set(stored)), at_most=True)


if __name__ == "__main__":
    with scratch_folder() as scratch:
        sys.exit(print_table(annotation_page(scratch)))
