"""Commands for the servers and the workers."""

import time
from pathlib import Path
from typing import Annotated, Literal

import typer

from ..core.errors import UserError
from .common import connect_prefect

app = typer.Typer()


@app.command()
def up(
    cards: Annotated[int, typer.Option(min=1, help="GPUs for each worker, for large models.")] = 1,
) -> None:
    """Start Postgres, the Prefect UI and the workers, and register every flow."""
    from sqlalchemy import URL

    from ..db.connection import engine, exclusive
    from ..db.reader import reader_url
    from ..deployments.server import PrefectServer
    from ..deployments.workers import LocalWorkers
    from ..runs.prefect_settings import USER
    from ..workspace.settings import Settings

    settings = Settings()
    database: URL = reader_url() or engine().url
    connect_prefect()
    from ..deployments.schedules import register
    from ..runs import pools

    server, workers = PrefectServer(settings), LocalWorkers(settings)
    server.keep_running.touch()
    with exclusive("register deployments"):
        register()
    workers.start(cards)
    while not pools.online_workers("cpu"):
        workers.check()
        time.sleep(0.3)
    print(f"Prefect UI  {settings.prefect_url or server.url()}")
    print(f"Your files  {settings.prefect_url or server.url()}/files/")
    print(f"Log in as   {USER}:PASSWORD, which `affectbench login` prints")
    print(
        f"Database    {database.set(drivername='postgresql')}  (`affectbench db url` prints it whole)"
    )


@app.command()
def login() -> None:
    """Print what the Prefect UI's login page asks for."""
    from ..runs import prefect_settings
    from ..workspace.settings import Settings

    print(prefect_settings.login(Settings()))


@app.command()
def status() -> None:
    """Show what is running. Starts nothing."""
    from ..core.wording import format_bytes
    from ..db.embedded import EmbeddedPostgres
    from ..deployments.server import PrefectServer
    from ..deployments.workers import LocalWorkers
    from ..workspace.machine import disk_usage
    from ..workspace.processes import answers_http
    from ..workspace.settings import Settings

    settings = Settings()
    port, ui = (
        EmbeddedPostgres(settings).port(),
        settings.prefect_url or PrefectServer(settings).url(),
    )
    print(f"Workspace  {settings.home}")
    if settings.database_url:
        print("Postgres   external, from AFFECTBENCH_DATABASE_URL")
    else:
        print(f"Postgres   {f'running on port {port}' if port else 'stopped'}")
    state = ui and f"{'running' if answers_http(f'{ui}/api/health') else 'not answering'} at {ui}"
    print(f"Prefect    {state or 'stopped'}")
    states = [
        f"{daemon.name} {'running' if daemon.process() else f'crashed (see {daemon.log})'}"
        for daemon in LocalWorkers(settings).daemons()
    ]
    print(f"Workers    {', '.join(states) or 'stopped'}")
    sizes = disk_usage(settings.home)
    parts = [f"{name} {format_bytes(size)}" for name, size in sizes.items() if size >= 1000]
    print(
        f"Disk       {format_bytes(sum(sizes.values()))}{': ' * bool(parts)}{', '.join(parts[:6])}"
    )


@app.command()
def down() -> None:
    """Stop everything that this workspace started. No data is removed."""
    from ..db.embedded import EmbeddedPostgres
    from ..deployments.server import PrefectServer
    from ..deployments.workers import LocalWorkers
    from ..runs.stopping import Commands
    from ..workspace.settings import Settings

    services = {
        "the commands that were running": Commands,
        "the workers": LocalWorkers,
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
    from ..deployments.workers import work, worker_environment

    engine()
    connect(worker_environment(pool, card))
    from ..db.connection import exclusive
    from ..deployments.schedules import register

    with exclusive("register deployments"):
        register()
    work(pool, 1 if pool == "gpu" else runs)


@app.command()
def server(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: int = 4200,
) -> None:
    """Run the Prefect server in the foreground, for workers on other machines."""
    from ..deployments.server import PrefectServer
    from ..deployments.server_process import serve
    from ..runs.prefect_settings import database_environment, use_prefect_environment
    from ..workspace.settings import Settings

    local = PrefectServer(Settings())
    if local.url():
        raise UserError(
            "This workspace's own Prefect server is running. Run `affectbench down` first."
        )
    environment = local.environment(f"http://127.0.0.1:{port}") | database_environment(Settings())
    use_prefect_environment(environment, replace=True)
    serve(host, port, until_idle=False)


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
    from ..deployments import schedules

    schedules.register()
    is_paused = schedules.schedule(
        absolute_reference(study) if is_spec_file(study) else study, spec, resume
    )
    paused = "It is paused: resume it in the UI, or with --resume."
    running = "It runs while `affectbench up` or a worker does."
    print(f"Registered study/{spec.name}. {paused if is_paused else running}")


@app.command()
def upload(
    file: Annotated[Path, typer.Argument(exists=True)],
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
    name: Annotated[str | None, typer.Argument(help="Without it, all are listed.")] = None,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Default: its name, in this folder.")
    ] = None,
) -> None:
    """Take a file or a folder out of the store."""
    from ..core.wording import format_bytes
    from ..workspace import files, store
    from .tables import print_table

    if not name:
        sizes = store.sizes_under("files")
        print_table(["file", "size"], [(each, format_bytes(size)) for each, size in sizes.items()])
    else:
        print(f"Wrote {files.download(name, output)}")
