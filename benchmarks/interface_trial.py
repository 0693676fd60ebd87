"""The files and the workspace on which `interfaces.py` times its steps, and the steps' limits."""

import json
import re
import sys
import time
from dataclasses import dataclass, field
from enum import Enum

import numpy as np
import polars as pl
from posts import EMOTIONS, fill_sheet, make_posts
from psycopg.conninfo import make_conninfo
from scratch import CommandFailed, Workspace, new_workspace

from harness import timed
from helpers import demo_rows
from scripted_server import ScriptedServer, text_in
from ui import Ui

TEACHER_TEXTS = 10_000
"""How many texts the teacher labels in `distill`."""
STUDY = """
schedule: {cron: 0 3 1 1 *}
steps:
  - {step: ingest, corpus: posts}
  - {step: measure, corpus: posts, detector: ./tfidf, by: "date:month"}
"""


class Limit(Enum):
    """The least work that a step could do. `limits.py` does it."""

    START = "importing polars and psycopg"
    READ = "polars reading the file"
    COPY_IN = "polars and COPY in"
    COPY_OUT = "COPY out and polars"
    DETECTOR = "the bare detector"
    TWO_DETECTORS = "the two bare detectors"
    TEACHER = "the bare teacher"


@dataclass
class Trial:
    """One size and length of texts, in a workspace of its own."""

    workspace: Workspace
    posts: pl.DataFrame
    _limits: dict[Limit, float] = field(default_factory=dict)

    @staticmethod
    def prepare(workspace: Workspace, size: int, length: str) -> "Trial":
        """Write the steps' input files into the workspace's folder."""
        posts, folder = make_posts(size, length), workspace.folder
        posts.write_csv(folder / "labelled.csv")
        posts.drop(EMOTIONS).write_csv(folder / "posts.csv")
        posts.drop(EMOTIONS).write_parquet(folder / "posts.parquet")
        guesses = pl.col(EMOTIONS).shuffle(seed=0)
        posts.select("id", guesses).write_csv(folder / "outside.csv")
        (folder / "study.yaml").write_text(STUDY)
        return Trial(workspace, posts)

    def limit(self, limit: Limit) -> float:
        """Return a limit's seconds, which are measured on first use."""
        if limit not in self._limits:
            self._limits[limit] = self._time_limit(limit)
        return self._limits[limit]

    def _time_limit(self, limit: Limit) -> float:
        run = self.workspace.time_limit
        detect = "detect", "posts.parquet"
        match limit:
            case Limit.START:
                return run("start")
            case Limit.READ:
                return run("read", "posts.csv")
            case Limit.COPY_IN:
                return run("copy_in", "posts.csv", self._plain_database())
            case Limit.COPY_OUT:
                self.limit(Limit.COPY_IN)
                return run("copy_out", self._plain_database())
            case Limit.DETECTOR:
                return run(*detect, "./tfidf", "bare.parquet")
            case Limit.TWO_DETECTORS:
                return self.limit(Limit.DETECTOR) + run(*detect, "lexicon", "bare.parquet")
            case Limit.TEACHER:
                return run(*detect, "./tfidf", "bare.parquet", str(TEACHER_TEXTS))

    def _plain_database(self) -> str:
        """Return the URL of a second database, so that the limits' table is in no backup."""
        if not self.workspace.query("SELECT 1 FROM pg_database WHERE datname = 'plain'"):
            self.workspace.query("CREATE DATABASE plain")
        return make_conninfo(self.workspace.url, dbname="plain")

    def time_python(self, code: str) -> float:
        """Time a new Python process that imports affectbench and polars, and runs some code."""
        program = f"import affectbench, polars as pl; {code}"
        return timed(lambda: self.workspace.execute(sys.executable, "-c", program))[1]

    def fill(self, sheet: str) -> None:
        """Fill a sheet with its posts' labels, as filled-SHEET."""
        folder = self.workspace.folder
        fill_sheet(folder / sheet, self.posts, folder / f"filled-{sheet}")

    def time_with_llm(self, arguments: str) -> float:
        """Time a command whose `--model` is a server that answers at once, with random words."""
        words = " ".join(row["text"] for row in demo_rows()).split()

        def answer(body: dict) -> str:
            prompt = body["messages"][0]["content"]
            random = np.random.default_rng([body.get("seed") or 0, *prompt.encode()])
            if arguments.startswith("translate"):
                count = len(text_in(body).split())
                return json.dumps({"translation": " ".join(random.choice(words, count))})
            return f"Notícia final: {' '.join(random.choice(words, 72))}"

        with ScriptedServer() as server:
            server.script = answer
            return self.workspace.time(f"{arguments} --model {server.detector}")

    def time_worker_run(self) -> float:
        """Time `predict` from its submission to the UI's API until its run has ended."""
        url = re.search(r"http://127\.0\.0\.1:\d+", self.workspace.run("status"))[0]
        ui = Ui(url, self.workspace.run("login").strip())
        folder = self.workspace.folder
        paths = {"file": "posts.parquet", "detector": "tfidf", "output": "worker.parquet"}
        started = time.perf_counter()
        run_id = ui.start("predict", **{name: str(folder / path) for name, path in paths.items()})
        state = ui.ended(run_id, seconds=3600)
        if state["type"] != "COMPLETED":
            raise CommandFailed(state["message"])
        return time.perf_counter() - started

    def time_in_empty_warehouse(self, arguments: str) -> float:
        """Time a command in a new workspace, whose Postgres is running."""
        with new_workspace(self.workspace.folder, warm_up="db url") as empty:
            return empty.time(arguments)
