"""The `db` commands: the warehouse's URL, backups and restores."""

from pathlib import Path
from typing import Annotated

import typer

from ..core.errors import UpgradeBlocked, UserError

app = typer.Typer(
    name="db", help="The warehouse's URL, backups and restores.", no_args_is_help=True
)


@app.command()
def url(
    owner: Annotated[
        bool, typer.Option("--owner", help="Print the owner's URL, which can also write.")
    ] = False,
) -> None:
    """Print a read-only URL, with its password, for psql, pandas or a BI tool."""
    from ..db.connection import engine, owner_url
    from ..db.reader import plain_url, reader_url
    from ..workspace.settings import Settings

    try:
        address = engine().url if owner else reader_url()
    except UpgradeBlocked:
        if not owner:
            raise
        address = owner_url(Settings())  # The user needs it to remove what blocks the upgrade.
    if not address:
        raise UserError(
            "There is no read-only role: the account in AFFECTBENCH_DATABASE_URL has no password, "
            "cannot create roles, or is behind a pooler. Pass --owner for that account's own URL."
        )
    print(plain_url(address))


@app.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The backup to write. It must not exist yet.")],
    with_models: Annotated[
        bool, typer.Option("--with-models", help="Add the trained models.")
    ] = False,
) -> None:
    """Write the whole warehouse to a new file."""
    from ..db.backup import back_up

    back_up(file, with_models)
    print(f"Wrote {file}")


@app.command()
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False, help="The backup to read.")],
) -> None:
    """Fill an empty warehouse from a backup."""
    from ..db import backup

    backup.restore(file)
    print(f"Restored {file}")
