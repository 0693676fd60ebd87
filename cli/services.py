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
    from ..runtime.prefect_settings import USER
    from ..runtime.settings import Settings

    settings = Settings()
    database: URL = reader_url() or engine().url
    connect_prefect()
    from ..deployments.pools import register
    from ..runtime import pools

    server, workers = PrefectServer(settings), LocalWorkers(settings)
    server.keep_running.touch()
    with exclusive("register deployments"):
        register()
    workers.start(cards)
    while not pools.online_workers("cpu"):
        workers.check()
        time.sleep(0.3)
    print(f"Prefect UI  {settings.prefect_url or server.url()}")
    print(f"Log in as   {USER}:PASSWORD, which `affectbench login` prints")
    print(
        f"Database    {database.set(drivername='postgresql')}  (`affectbench db url` prints it whole)"
    )


@app.command()
def login() -> None:
    """Print what the Prefect UI's login page asks for."""
    from ..runtime.prefect_settings import prefect_environment
    from ..runtime.settings import Settings

    print(prefect_environment(Settings())["PREFECT_API_AUTH_STRING"])


@app.command()
def status() -> None:
    """Show what is running. Starts nothing."""
    from ..db.embedded import EmbeddedPostgres
    from ..deployments.server import PrefectServer
    from ..deployments.workers import LocalWorkers
    from ..runtime.processes import answers_http
    from ..runtime.settings import Settings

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


@app.command()
def down() -> None:
    """Stop everything that this workspace started. No data is removed."""
    from ..db.embedded import EmbeddedPostgres
    from ..deployments.server import PrefectServer
    from ..deployments.workers import LocalWorkers
    from ..runtime.settings import Settings

    services = {"the workers": LocalWorkers, "Prefect": PrefectServer, "Postgres": EmbeddedPostgres}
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
    from ..deployments.pools import register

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
    from ..runtime.prefect_settings import use_prefect_environment
    from ..runtime.settings import Settings

    local = PrefectServer(Settings())
    if local.url():
        raise UserError(
            "This workspace's own Prefect server is running. Run `affectbench down` first."
        )
    use_prefect_environment(local.environment(f"http://127.0.0.1:{port}"), replace=True)
    serve(host, port, until_idle=False)


@app.command()
def schedule(study: Annotated[str, typer.Argument(help="A YAML file with a `schedule`.")]) -> None:
    """Register a study to run on its own cron schedule."""
    from ..core.specs import is_spec_file
    from ..runtime.spec_files import study_spec

    spec = study_spec(study)
    connect_prefect()
    from ..deployments import pools

    pools.register()
    is_local_file = is_spec_file(study) and "://" not in study
    pools.schedule(str(Path(study).absolute()) if is_local_file else study, spec)
    paused = " It is paused." if spec.schedule and spec.schedule.paused else ""
    print(f"Registered study/{spec.name}.{paused} It runs while `affectbench up` or a worker does.")


@app.command()
def upload(file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)]) -> None:
    """Put a file into the store, where every worker can read it."""
    from ..runtime import store

    store.put(file, f"files/{file.name}")
    print(f"{store.SCHEME}{file.name}")
