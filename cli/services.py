"""Commands for the workspace's servers."""

from typing import Annotated

import typer

from ..core.errors import UserError

app = typer.Typer()
db = typer.Typer(help="The warehouse.", no_args_is_help=True)
app.add_typer(db, name="db")


@app.command()
def status() -> None:
    """Show what is running. Starts nothing."""
    from ..core.settings import Settings
    from ..db.embedded import EmbeddedPostgres
    from ..deployments.server import PrefectServer

    settings = Settings()
    port, ui = EmbeddedPostgres(settings).port(), PrefectServer(settings).url()
    print(f"Workspace  {settings.home}")
    if settings.database_url:
        print("Postgres   external, from AFFECTBENCH_DATABASE_URL")
    else:
        print(f"Postgres   {f'running on port {port}' if port else 'stopped'}")
    print(f"Prefect    {f'running at {ui}' if ui else 'stopped'}")


@app.command()
def down() -> None:
    """Stop everything that this workspace started. No data is removed."""
    from ..core.settings import Settings
    from ..db.embedded import EmbeddedPostgres
    from ..deployments.server import PrefectServer

    settings = Settings()
    services = {"Prefect": PrefectServer(settings), "Postgres": EmbeddedPostgres(settings)}
    stopped = [name for name, service in services.items() if service.stop()]
    print(f"Stopped {', '.join(stopped)}." if stopped else "Nothing was running.")


@db.command()
def url(
    owner: Annotated[bool, typer.Option("--owner", help="The role that can also write.")] = False,
) -> None:
    """Print a read-only URL, with its password, for psql, pandas or a BI tool."""
    from ..db.connection import engine
    from ..db.reader import plain_url, reader_url

    if not (address := engine().url if owner else reader_url()):
        raise UserError(
            "There is no read-only role: the account in AFFECTBENCH_DATABASE_URL has no password "
            "or cannot create roles. Pass --owner for that account's own URL."
        )
    print(plain_url(address))
