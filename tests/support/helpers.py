import csv
import json
import os
import secrets
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
import polars as pl
import psutil
import psycopg

from affectbench.core import chunked, spill_buffer
from affectbench.core.chunked import ChunkedTable
from affectbench.core.corpus import Corpus, DetectionTask
from affectbench.corpora.building.build import build_corpus
from affectbench.corpora.references import corpus_spec
from affectbench.corpora.spec import CorpusSpec
from affectbench.workspace.processes import is_alive

REPOSITORY = Path(__file__).parents[2]
FOLDERS = sorted(path.parent.name for path in REPOSITORY.glob("*/__init__.py"))
COMMAND = [str(Path(sys.executable).with_name("affectbench"))]


class Workspace:
    def __init__(self, home, command=COMMAND, **environment):
        self.home, self.command, self.extra = home, command, environment

    @property
    def environment(self):
        ours = {k: v for k, v in os.environ.items() if not k.startswith("PREFECT_")}
        own = {"AFFECTBENCH_HOME": str(self.home), "PYTHONPATH": str(Path(__file__).parent)}
        return ours | own | self.extra

    def start(self, *arguments, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [*self.command, *map(str, arguments)]
        return subprocess.Popen(command, env=self.environment, **pipes | options)

    def run(self, *arguments, **options):
        process = self.start(*arguments, **options)
        out, err = process.communicate(timeout=900)
        assert process.returncode == 0, err
        return out

    def fail(self, *arguments):
        process = self.start(*arguments)
        _, err = process.communicate(timeout=900)
        assert process.returncode != 0
        assert "Traceback" not in err, err
        return err

    def processes(self):
        """Every live process that this workspace's commands have started."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                ours = process.environ().get("AFFECTBENCH_HOME") == str(self.home)
                if (ours or process.cwd().startswith(str(self.home))) and is_alive(process):
                    found.append(process)
        return [process for process in found if process.pid != os.getpid()]

    def query(self, sql):
        """Quicker than `sql`, for polling."""
        self.url = getattr(self, "url", None) or self.run("db", "url", "--owner").strip()
        with psycopg.connect(self.url) as connection:
            return connection.execute(sql).fetchall()

    def sql(self, query):
        return json.loads(self.run("sql", query, "--format", "json"))


def rows(sql, **parameters):
    from affectbench.db.connection import query

    return query(sql, **parameters)


def value(sql, **parameters):
    (row,) = rows(sql, **parameters)
    return row[0]


def leaderboard(corpus):
    return {r.detector: r for r in rows("SELECT * FROM leaderboard WHERE corpus = :c", c=corpus)}


def texts_computed():
    return value("SELECT coalesce(sum(texts_computed), 0) FROM runs")


def unique(prefix="corpus"):
    return f"{prefix}-{secrets.token_hex(4)}"


@contextmanager
def tiny_chunks(size=3):
    """A few rows then behave as millions do: they come in many chunks, and wait in a file."""
    with (
        patch.object(chunked, "CHUNK_ROWS", size),
        patch.object(spill_buffer, "BYTES_IN_MEMORY", 0),
    ):
        yield


def catalog_corpus(name):
    return build_corpus(corpus_spec(name))


def demo_rows(count=None, tag=""):
    """Rows of the demo sample. A tag makes the texts new to the warehouse."""
    with (REPOSITORY / "catalog/data/demo-ptbr.csv").open(encoding="utf-8") as file:
        found = list(csv.DictReader(file))[:count]
    return [row | {"text": f"{row['text']} {tag}".strip()} for row in found]


def write_csv(path, records):
    pl.DataFrame(records).write_csv(path)
    return path


def read_rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def file_spec(path, name="mine", language="pt", **fields):
    return CorpusSpec(name=name, language=language, files=[{"path": str(path)}], **fields)


def read(folder, name, content, **fields):
    """The corpus in a file with this content."""
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return build_corpus(file_spec(folder / name, **fields))


def labels_of(corpus):
    """For each text, its emotions as in `anger joy`, with a ? before an unannotated one."""
    marks = {1: "{}", -1: "?{}"}
    return [
        "?"
        if (row == -1).all()
        else " ".join(
            marks[v].format(e) for e, v in zip(corpus.task.emotions, row, strict=True) if v
        )
        for row in corpus.gold
    ]


def ingest_rows(flows, folder, records, name=None, **fields):
    name = name or unique()
    flows.ingest(file_spec(write_csv(folder / f"{name}.csv", records), name, **fields))
    return name


def made_up_corpus(gold, single_label=False):
    name, (count, width) = unique(), np.shape(gold)
    items = pl.DataFrame(
        {"item_id": [str(i) for i in range(count)], "text": [f"{name}{i}" for i in range(count)]}
    ).with_columns(split=pl.lit(None, pl.String), attributes=pl.lit("{}"))
    task = DetectionTask("en", tuple(f"e{k}" for k in range(width)), single_label)
    return Corpus(
        name=name, task=task, rows=ChunkedTable.from_frame(items), gold=np.array(gold, np.int8)
    )


def distinct_texts(count, seed=None, words=8):
    """Texts of random words, of which no two are near-duplicates."""
    letters = np.random.default_rng(seed).choice(list("bcdfglmnprstvaeiou"), (count, words, 7))
    return [" ".join(map("".join, text)) for text in letters]


def installed_apart(target, environment):
    """Installs a wheel, folder or URL into a new environment that borrows our dependencies."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", environment], check=True)
    pip = [sys.executable, "-m", "pip", "--python", environment / "bin/python"]
    subprocess.run([*pip, "install", "-q", "--no-deps", target], check=True)
    # A path added this way does not bring the editable install along.
    packages = next(environment.glob("lib/*/site-packages"))
    (packages / "borrowed.pth").write_text(str(Path(psycopg.__file__).parents[1]))
    where = [
        environment / "bin/python",
        "-c",
        "import affectbench.db.schema as s; print(s.__file__)",
    ]
    assert str(environment) in subprocess.check_output(where, cwd=environment, text=True)
    return environment / "bin"


def wait_for(condition, seconds=120, pause=0.1):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(pause)
    return found


def events_of(name, resource):
    import httpx
    from prefect.settings import get_current_settings

    api = get_current_settings().api
    wanted = {"filter": {"event": {"name": [name]}, "resource": {"id": [resource]}}}
    login = tuple(api.auth_string.get_secret_value().split(":"))
    return httpx.post(f"{api.url}/events/filter", json=wanted, auth=login).json()["events"]


def in_the_warehouse(words):
    """The tables that hold these words anywhere."""
    tables = rows("SELECT tablename FROM pg_tables WHERE schemaname = 'store'")
    sql = "SELECT count(*) FROM store.{} AS t WHERE strpos(t::text, :words) > 0"
    return [table for (table,) in tables if value(sql.format(table), words=words)]


def files_holding(folder, words):
    found = subprocess.run(["grep", "-rlaF", words, folder], capture_output=True, text=True)
    return found.stdout.splitlines()


def slow_detector(folder, **fields):
    (folder / "slow.yaml").write_text(json.dumps({"kind": "slow", "batch_size": 10} | fields))
    return str(folder / "slow.yaml")


def predictions_of(corpus, detector):
    return f"""
    SELECT item_id, emotion, score, predicted, status FROM predictions
    WHERE corpus = '{corpus}' AND detector = '{detector}' ORDER BY 1, 2
    """
