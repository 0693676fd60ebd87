"""The `db` commands: the warehouse's URL, backups and restores."""

from pathlib import Path
from tempfile import TemporaryDirectory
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
    file: Annotated[str, typer.Argument(help="The backup to write. It must not exist yet.")],
    with_models: Annotated[
        bool, typer.Option("--with-models", help="Add the trained models.")
    ] = False,
) -> None:
    """Write the whole warehouse to a new file."""
    from ..db.backup import back_up
    from ..workspace import addresses
    from ..workspace.settings import Settings

    if not addresses.is_address(file):
        back_up(Path(file), with_models)
    elif addresses.is_file(file):
        raise UserError(f"{file} exists. Choose another name.")
    else:
        with TemporaryDirectory(dir=Settings().folder("scratch")) as scratch:
            back_up(Path(scratch, "backup"), with_models)
            addresses.put(Path(scratch, "backup"), file)
    print(f"Wrote {file}")


@app.command()
def restore(
    file: Annotated[str, typer.Argument(help="The backup to read.")],
) -> None:
    """Fill an empty warehouse from a backup."""
    from ..db import backup
    from ..workspace import addresses, files

    try:
        path = files.local_path(file)
        if not path.is_file():
            raise UserError(f"There is no file {path.absolute()}.")
        backup.restore(path)
    finally:
        addresses.remove_temporary_copies()
    print(f"Restored {file}")
