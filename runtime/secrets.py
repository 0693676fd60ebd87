"""Keys that are kept in Prefect's Secret blocks."""

from ..core.errors import UserError


def prefect_secret(name: str) -> str:
    from prefect.blocks.system import Secret

    try:
        return str(Secret.load(name, _sync=True).get())  # pyright: ignore
    except ValueError:
        raise UserError(f"There is no Prefect Secret named '{name}'.") from None
