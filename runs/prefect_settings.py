"""Prefect's settings for a workspace. Its own defaults are no password and any origin."""

import os
import sys

from ..core.errors import UserError
from ..workspace.settings import Settings

USER = "affectbench"


def login(settings: Settings) -> str:
    given = settings.prefect_password
    return f"{USER}:{given.get_secret_value() if given else settings.password('prefect')}"


def prefect_environment(settings: Settings) -> dict[str, str]:
    home = settings.folder("prefect")
    return {
        "PREFECT_HOME": str(home),
        "PREFECT_PROFILES_PATH": str(home / "profiles.toml"),
        "PREFECT_API_AUTH_STRING": login(settings),
        "PREFECT_SERVER_API_AUTH_STRING": login(settings),
        # The UI has the API's own origin, so no other needs to be allowed.
        "PREFECT_SERVER_API_CORS_ALLOWED_ORIGINS": "http://origin.invalid",
        "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
        "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
        "PREFECT_TELEMETRY_ENABLE_RESOURCE_METRICS": "false",
        "PREFECT_SERVER_UI_SHOW_PROMOTIONAL_CONTENT": "false",
        "PREFECT_SERVER_UI_STATIC_DIRECTORY": str(home / "ui"),
        "PREFECT_SERVER_EPHEMERAL_ENABLED": "true",
        "PREFECT_SERVER_EPHEMERAL_STARTUP_TIMEOUT_SECONDS": "120",
        "PREFECT_LOGGING_EXTRA_LOGGERS": "affectbench",
        "PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW": "ignore",
    } | ({"PREFECT_API_URL": f"{settings.prefect_url}/api"} if settings.prefect_url else {})


def database_environment(settings: Settings) -> dict[str, str]:
    """For a server that keeps its state in Postgres."""
    from sqlalchemy import make_url
    from sqlalchemy.exc import ArgumentError

    if not settings.prefect_database_url:
        return {}
    try:
        url = make_url(settings.prefect_database_url.get_secret_value())
    except (ArgumentError, ValueError):
        raise UserError("AFFECTBENCH_PREFECT_DATABASE_URL is not a postgresql:// URL.") from None
    # Its driver takes libpq's TLS options from the environment, and not from the URL.
    tls = {
        f"PG{name.upper()}": str(url.query[name]) for name in url.query if name.startswith("ssl")
    }
    bare = url.set(drivername="postgresql+asyncpg", query={}).render_as_string(hide_password=False)
    return tls | {"PREFECT_SERVER_DATABASE_CONNECTION_URL": bare.replace("$", "%24")}


def use_prefect_environment(environment: dict[str, str], replace: bool = False) -> None:
    for name in os.environ.keys() - environment.keys() if replace else ():
        del os.environ[name]
    os.environ.update(environment)
    if context := sys.modules.get("prefect.context"):
        context.refresh_global_settings_context()


def default_to_workspace() -> None:
    """Keeps the runs of a Python program in the workspace, unless it names a Prefect server."""
    if not os.environ.get("PREFECT_API_URL"):
        use_prefect_environment(prefect_environment(Settings()))
