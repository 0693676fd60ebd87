"""The commands for the workspace's services: its servers, workers, schedules and shared store."""

import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from ..core.errors import UserError
from .common import connect_prefect

if TYPE_CHECKING:
    from ..workspace.settings import Settings

app = typer.Typer()
_MAX_FOLDERS_SHOWN = 6


@app.command()
def up(
    cards: Annotated[int, typer.Option(min=1, help="GPUs for each worker, for large models.")] = 1,
) -> None:
    """Start the web pages and the workers, and print a link that signs you in."""
    from ..db.connection import engine
    from ..db.reader import reader_url
    from ..deployments.server import PrefectServer
    from ..deployments.workers import LocalWorkers
    from ..web.annotator.addresses import page_url
    from ..web.authentication import sign_in_link
    from ..workspace.settings import Settings

    settings = Settings()
    database_url = reader_url() or engine().url
    connect_prefect()
    from ..runs import pools

    server = PrefectServer(settings)
    server.keep_running.touch()
    _register_deployments()
    workers = LocalWorkers(settings)
    workers.start(cards)
    page_url()  # The annotators' links work again.
    while not pools.count_online_workers("cpu"):
        workers.check_running()
        time.sleep(0.3)

    ui_url = settings.prefect_url or server.url()
    masked_url = database_url.set(drivername="postgresql")  # Printing it hides the password.
    print(f"Prefect UI  {ui_url}")
    print(f"Database    {masked_url}  (`affectbench db url` prints it whole)")
    print("`affectbench down` stops it all. This link signs you in, for the next hour:")
    print(f"Start here  {sign_in_link(str(ui_url))}")


def _register_deployments() -> None:
    """Register the deployments, under a lock because several workers may start at once."""
    from ..db.connection import advisory_lock
    from ..deployments.schedules import register_all

    with advisory_lock("register deployments"):
        register_all()


@app.command()
def login() -> None:
    """Print the USER:PASSWORD that the web pages ask for."""
    from ..runs import prefect_settings
    from ..workspace.settings import Settings

    print(prefect_settings.login(Settings()))


@app.command()
def status() -> None:
    """Show what is running. Starts nothing."""
    from ..workspace.settings import Settings

    settings = Settings()
    print(f"Workspace  {settings.home}")
    print(f"Postgres   {_postgres_status(settings)}")
    print(f"Prefect    {_prefect_status(settings)}")
    print(f"Workers    {_workers_status(settings)}")
    print(f"Annotation {_annotation_status(settings)}")
    print(f"Disk       {_disk_status(settings)}")


def _postgres_status(settings: "Settings") -> str:
    from ..db.embedded import EmbeddedPostgres

    if settings.database_url:
        return "external, from AFFECTBENCH_DATABASE_URL"
    port = EmbeddedPostgres(settings).port()
    return f"running on port {port}" if port else "stopped"


def _prefect_status(settings: "Settings") -> str:
    from ..deployments.server import PrefectServer

    return _server_status(settings.prefect_url or PrefectServer(settings).url(), "/api/health")


def _annotation_status(settings: "Settings") -> str:
    from ..web.annotator.addresses import AnnotationServer

    return _server_status(settings.annotation_url or AnnotationServer(settings).url(), "/")


def _server_status(url: str | None, health_path: str) -> str:
    from ..workspace.processes import answers_http

    if not url:
        return "stopped"
    return f"running at {url}" if answers_http(url + health_path) else f"not answering at {url}"


def _workers_status(settings: "Settings") -> str:
    from ..deployments.workers import LocalWorkers

    states = []
    for daemon in LocalWorkers(settings).daemons():
        state = "running" if daemon.process() else f"crashed (see {daemon.log})"
        states.append(f"{daemon.name} {state}")
    return ", ".join(states) or "stopped"


def _disk_status(settings: "Settings") -> str:
    """Return the workspace's size, followed by those of its largest folders."""
    from ..core.wording import format_bytes
    from ..workspace.machine import disk_usage

    sizes = disk_usage(settings.home)
    total = format_bytes(sum(sizes.values()))
    folders = [f"{name} {format_bytes(size)}" for name, size in sizes.items() if size >= 1000]
    return f"{total}: {', '.join(folders[:_MAX_FOLDERS_SHOWN])}" if folders else total


@app.command()
def down() -> None:
    """Stop everything that this workspace started. No data is removed."""
    from ..db.embedded import EmbeddedPostgres
    from ..deployments.server import PrefectServer
    from ..deployments.workers import LocalWorkers
    from ..runs.stopping import RunningCommands
    from ..web.annotator.addresses import AnnotationServer
    from ..workspace.settings import Settings

    services = {
        "the commands that were running": RunningCommands,
        "the workers": LocalWorkers,
        "the annotation page": AnnotationServer,
        "Prefect": PrefectServer,
        "Postgres": EmbeddedPostgres,
    }
    stopped = [name for name, service in services.items() if service(Settings()).stop()]
    print(f"Stopped {', '.join(stopped)}." if stopped else "Nothing was running.")


@app.command()
def worker(
    pool: Annotated[Literal["cpu", "gpu"], typer.Option(help="The work pool to join.")] = "cpu",
    card: Annotated[
        str | None, typer.Option(help="The GPU to use, or several for a large model, as in 0,1.")
    ] = None,
    runs: Annotated[int, typer.Option(min=1, help="Runs at a time, in the cpu pool.")] = 4,
) -> None:
    """Join a work pool, in the foreground."""
    from ..db.connection import engine
    from ..deployments.server import connect
    from ..deployments.workers import run_worker, worker_environment

    engine()  # Reach and migrate the warehouse now, rather than in the first run.
    connect(worker_environment(pool, card))
    _register_deployments()
    run_worker(pool, 1 if pool == "gpu" else runs)


@app.command()
def server(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(help="The port to listen on.")] = 4200,
) -> None:
    """Run the Prefect server in the foreground, for workers on other machines."""
    from ..deployments.server import PrefectServer
    from ..deployments.server_process import serve
    from ..runs.prefect_settings import database_environment, use_prefect_environment
    from ..workspace.settings import Settings

    settings = Settings()
    own_server = PrefectServer(settings)
    if own_server.url():
        raise UserError(
            "This workspace's own Prefect server is running. Run `affectbench down` first."
        )
    own_host = "127.0.0.1" if host == "0.0.0.0" else f"[{host}]" if ":" in host else host
    environment = own_server.environment(f"http://{own_host}:{port}") | database_environment(
        settings
    )
    use_prefect_environment(environment, replace=True)
    serve(host, port, is_shared=True)


@app.command()
def schedule(
    study: Annotated[str, typer.Argument(help="A YAML file with a `schedule`.")],
    resume: Annotated[
        bool, typer.Option("--resume", help="Also start it if it is paused.")
    ] = False,
) -> None:
    """Register a study to run on its own cron schedule."""
    from ..core.specs import is_spec_file
    from ..studies.spec import study_spec
    from ..workspace.files import absolute_reference

    spec = study_spec(study)
    connect_prefect()
    from ..deployments.schedules import register_all, schedule_study

    register_all()
    reference = absolute_reference(study) if is_spec_file(study) else study
    is_paused = schedule_study(reference, spec, resume)
    if is_paused:
        advice = "It is paused: resume it in the UI, or with --resume."
    else:
        advice = "It runs while `affectbench up` or a worker does."
    print(f"Registered study/{spec.name}. {advice}")


@app.command()
def upload(
    file: Annotated[Path, typer.Argument(exists=True, help="The file or folder to copy.")],
    replace: Annotated[
        bool,
        typer.Option(
            "--replace", help="Replace the store's files of the same names, whatever they hold."
        ),
    ] = False,
) -> None:
    """Put a file or a folder into the store, where every worker can read it."""
    from ..deployments.uploading import upload

    print(upload(file, replace))


@app.command()
def download(
    name: Annotated[
        str | None, typer.Argument(help="Its name in the store. Without one, all files are listed.")
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output", "-o", help="Where to write it. Default: its name, in this folder."
        ),
    ] = None,
) -> None:
    """Copy a file or a folder out of the store."""
    from ..core.wording import format_bytes
    from ..workspace import files, store
    from .tables import print_table

    if not name:
        sizes = store.sizes_under("files")
        print_table(["file", "size"], [(file, format_bytes(size)) for file, size in sizes.items()])
    else:
        print(f"Wrote {files.download(name, output)}")
