"""The steps that `interfaces.py` times, in the order in which they run.

`posts` is an unlabelled corpus, and `labelled` has the same texts with labels. `./tfidf` is an export.
"""

import re
import shlex
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from interface_trial import TEACHER_TEXTS, Limit, Trial
from posts import EMOTIONS

from affectbench.core.wording import slug
from helpers import REPOSITORY

COOKBOOK = REPOSITORY / "docs" / "guides" / "query-with-sql.md"
LEFT_OUT = {
    "server": "It runs until it is stopped. `up` starts the same server.",
    "annotation-server": "It runs until it is stopped. `annotate` starts the same server.",
    "worker": "It runs until it is stopped. `up` starts the same worker, and ui-predict uses it.",
}
"""The commands and functions that no step times, each with the reason."""
_GROUPS = ("db", "delete", "links", "rename")
_SCRIPTED = "20 texts, from a scripted LLM that answers at once"


@dataclass(frozen=True)
class Step:
    """One timed use of a command or of a Python function."""

    name: str
    interface: str
    """What it uses, such as `db backup` or `affectbench.ingest`."""
    time: Callable[[Trial], float]
    """Runs it, and returns its seconds."""
    limit: Limit
    needs: tuple[str, ...] = ()
    """The earlier steps whose results it uses."""
    note: str = ""


def command(
    arguments: str,
    limit: Limit,
    *needs: str,
    name: str = "",
    note: str = "",
    time: Callable[[Trial, str], float] = lambda trial, arguments: trial.workspace.time(arguments),
) -> Step:
    """Return the step that runs `affectbench` with these arguments, and is named for its command."""
    words = arguments.split()
    interface = " ".join(words[: 2 if words[0] in _GROUPS else 1])
    name = name or interface.replace(" ", "-")
    return Step(name, interface, lambda trial: time(trial, arguments), limit, needs, note)


def function(call: str, limit: Limit, *needs: str, sheet: str = "") -> Step:
    """Return the step that calls a function of `affectbench`, after filling any `sheet`."""
    name = call.partition("(")[0]

    def time(trial: Trial) -> float:
        if sheet:
            trial.fill(sheet)
        return trial.time_python(f"affectbench.{call}")

    return Step(f"python-{name}", f"affectbench.{name}", time, limit, needs)


def cookbook() -> Iterator[Step]:
    """Yield a step for each query of the SQL guide, named for its heading, on `labelled`."""
    for section in re.split(r"(?m)^#+ ", COOKBOOK.read_text()):
        queries = re.findall(r"(?s)```sql\n(.*?)```", section)
        for number, query in enumerate(queries, 1):
            name = f"sql-{slug(section.splitlines()[0])}" + (f"-{number}" if number > 1 else "")
            query = shlex.quote(query.replace("'demo'", "'labelled'"))
            yield command(f"sql {query}", Limit.COPY_OUT, "benchmark", name=name.lower())


def _fill_and_add(trial: Trial, arguments: str) -> float:
    trial.fill("sheet.csv")
    return trial.workspace.time(arguments)


def _delete_first_texts(trial: Trial, arguments: str) -> float:
    return trial.workspace.time(f"{arguments} --id {' '.join(trial.posts['id'][:10])}")


_MEASURE = "measure posts --detector ./tfidf --by date:month --by topic"
STEPS = [
    command("ingest posts.csv --language en", Limit.COPY_IN),
    command("ingest posts.csv --language en", Limit.READ, "ingest", name="ingest-unchanged"),
    command(
        f"sample posts --size 400 --emotions {','.join(EMOTIONS)} --by date:month -o sheet.csv",
        Limit.COPY_OUT,
        "ingest",
    ),
    command(
        "add-labels filled-sheet.csv --corpus posts", Limit.START, "sample", time=_fill_and_add
    ),
    command("annotate posts --size 400 --annotators ana,bia", Limit.COPY_OUT, "sample"),
    command("links list posts", Limit.START, "annotate"),
    command("links renew posts ana", Limit.START, "annotate"),
    command("links revoke posts ana", Limit.START, "annotate"),
    command(_MEASURE, Limit.DETECTOR, "add-labels"),
    command(_MEASURE, Limit.COPY_OUT, "measure", name="measure-again"),
    command(
        "run study.yaml", Limit.COPY_OUT, "measure", note="ingest and measure, with nothing new"
    ),
    command("predict posts.parquet --detector ./tfidf -o predicted.parquet", Limit.DETECTOR),
    command("explain 'What a lovely day' --detector ./tfidf", Limit.START),
    command("frame posts --word game -o frames", Limit.COPY_OUT, "ingest"),
    command(
        "distill ./tfidf --on posts --name pupil",
        Limit.TEACHER,
        "ingest",
        note=f"the teacher labels at most {TEACHER_TEXTS:,} texts",
    ),
    command(
        "export tfidf --trained-on posts -o exported",
        Limit.START,
        "add-labels",
        note="trained on the 400 labelled texts",
    ),
    command("ingest labelled.csv --language en", Limit.COPY_IN, name="ingest-labelled"),
    command(
        "benchmark labelled --detector lexicon --detector ./tfidf,name=tfidf",
        Limit.TWO_DETECTORS,
        "ingest-labelled",
    ),
    command(
        "import-predictions outside.csv --corpus labelled --detector outside",
        Limit.COPY_IN,
        "ingest-labelled",
    ),
    command("compare labelled lexicon tfidf", Limit.START, "benchmark"),
    *cookbook(),
    command("report -o report.html", Limit.COPY_OUT, "measure", "benchmark"),
    command(
        "translate labelled --limit 20 --name translated --least-similarity 0",
        Limit.START,
        "ingest-labelled",
        note=_SCRIPTED,
        time=Trial.time_with_llm,
    ),
    command(
        "compare-translations labelled translated --detector lexicon",
        Limit.START,
        "benchmark",
        "translate",
    ),
    command("synthesize stories --limit 20", Limit.START, note=_SCRIPTED, time=Trial.time_with_llm),
    command("list corpora", Limit.START),
    command("status", Limit.START),
    command("db url", Limit.START),
    command(
        "db backup warehouse.dump", Limit.COPY_OUT, "measure", note="of all that is stored so far"
    ),
    command(
        "db restore warehouse.dump",
        Limit.COPY_IN,
        "db-backup",
        time=Trial.time_in_empty_warehouse,
    ),
    # The texts get a suffix, so that the warehouse has neither them nor their predictions.
    function(
        "ingest(pl.read_parquet('posts.parquet').with_columns(pl.col('text') + ' ok'), 'notebook', 'en')",
        Limit.COPY_IN,
    ),
    function(
        f"sample('notebook', 400, 'notebook.csv', emotions={EMOTIONS})",
        Limit.COPY_OUT,
        "python-ingest",
    ),
    function(
        "add_labels(pl.read_csv('filled-notebook.csv'), 'notebook')",
        Limit.START,
        "python-sample",
        sheet="notebook.csv",
    ),
    function("annotate('notebook', 400, annotators='ana,bia')", Limit.COPY_OUT, "python-sample"),
    function(
        "measure('notebook', detector='./tfidf', by=['date:month'])",
        Limit.DETECTOR,
        "python-add_labels",
    ),
    function("benchmark('notebook', ['lexicon', './tfidf'])", Limit.COPY_OUT, "python-measure"),
    function("export('tfidf', 'from-python', 'notebook')", Limit.START, "python-add_labels"),
    function(
        "sql('SELECT * FROM corpus_texts WHERE corpus = %s', ['posts'])", Limit.COPY_OUT, "ingest"
    ),
    function("load('./tfidf')", Limit.START),
    Step(
        "python-predict",
        "Predictor.predict",
        lambda trial: trial.time_python(
            "affectbench.load('./tfidf').predict(pl.read_parquet('posts.parquet')['text'])"
        ),
        Limit.DETECTOR,
    ),
    command("rename detector outside renamed", Limit.START, "import-predictions"),
    command("delete detector renamed --yes", Limit.COPY_IN, "rename-detector"),
    command("rename corpus labelled renamed", Limit.START, "ingest-labelled"),
    command("delete corpus renamed --yes", Limit.COPY_IN, "rename-corpus"),
    command(
        "delete texts posts --yes",
        Limit.COPY_IN,
        "measure",
        note="10 texts",
        time=_delete_first_texts,
    ),
    command("upload posts.csv", Limit.READ),
    command("download posts.csv -o downloaded.csv", Limit.READ, "upload"),
    command("demo", Limit.START, note="on its own small corpora"),
    command("up", Limit.START, note="Postgres and the Prefect server are running already"),
    command("login", Limit.START),
    Step("ui-predict", "predict", Trial.time_worker_run, Limit.DETECTOR, ("up",), "by a worker"),
    command("schedule study.yaml", Limit.START, "up"),
    command("down", Limit.START),
]


def choose_steps(names: list[str]) -> list[Step]:
    """Return the steps of these names and all that they need, in their order."""
    wanted = set(names)
    for step in reversed(STEPS):
        if step.name in wanted:
            wanted.update(step.needs)
    return [step for step in STEPS if step.name in wanted]
