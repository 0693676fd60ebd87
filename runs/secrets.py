"""Reading secrets from Prefect's Secret blocks and from environment variables."""

import os

from ..core.errors import UserError


def read_prefect_secret(name: str) -> str:
    """Return the value of a Prefect Secret block."""
    from prefect.blocks.system import Secret

    try:
        return str(Secret.load(name, _sync=True).get())  # pyright: ignore
    except ValueError:
        raise UserError(f"There is no Prefect Secret named '{name}'.") from None


def read_variable(name: str) -> str:
    """Return the value of an environment variable, which must not be empty."""
    if not os.environ.get(name):
        raise UserError(
            f"The environment variable {name} is not set. For a schedule or a form, set it before "
            "the worker starts."
        )
    return os.environ[name]


def read_secret(variable: str | None, prefect_secret: str | None) -> tuple[str, str]:
    """Return the value of the variable or else of the Prefect Secret, and the name that it has."""
    if variable:
        return read_variable(variable), variable
    assert prefect_secret
    return read_prefect_secret(prefect_secret), prefect_secret
