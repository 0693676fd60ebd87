"""Prefect's settings for a workspace, which Prefect reads from environment variables."""

import os
import sys

from ..core.errors import UserError
from ..workspace.processes import LOOPBACK, Daemon
from ..workspace.settings import Settings

USER = "affectbench"
FLUSH_SECONDS = 1
"""How long the server holds events and task runs in memory, to write them together."""


def login(settings: Settings) -> str:
    """Return `USER:PASSWORD` for the Prefect server."""
    configured = settings.prefect_password
    password = configured.get_secret_value() if configured else settings.password("prefect")
    return f"{USER}:{password}"


def prefect_environment(settings: Settings) -> dict[str, str]:
    """Return the variables that keep Prefect's state in the workspace, and secure its server.

    By default, that server would ask for no password and accept requests from any origin.
    """
    home = settings.folder("prefect")
    environment = {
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
        # By default it writes each state of each task alone, which takes more CPU than most runs do.
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_BATCH_SIZE": "200",
        "PREFECT_SERVER_SERVICES_TASK_RUN_RECORDER_FLUSH_INTERVAL": str(FLUSH_SECONDS),
        "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_BATCH_SIZE": "200",
        "PREFECT_SERVER_SERVICES_EVENT_PERSISTER_FLUSH_INTERVAL": str(FLUSH_SECONDS),
        "PREFECT_LOGGING_EXTRA_LOGGERS": "affectbench",
        "PREFECT_LOGGING_TO_API_WHEN_MISSING_FLOW": "ignore",
    }
    if settings.prefect_url:
        environment["PREFECT_API_URL"] = f"{settings.prefect_url}/api"
    return environment


def database_environment(settings: Settings) -> dict[str, str]:
    """Return the variables that make a server keep its state in Postgres, if that is configured."""
    from sqlalchemy import make_url
    from sqlalchemy.exc import ArgumentError

    if not settings.prefect_database_url:
        return {}
    try:
        url = make_url(settings.prefect_database_url.get_secret_value())
    except (ArgumentError, ValueError):
        raise UserError("AFFECTBENCH_PREFECT_DATABASE_URL is not a postgresql:// URL.") from None
    # Prefect's driver, asyncpg, takes libpq's TLS options from the environment and not from the URL.
    environment = {
        f"PG{name.upper()}": str(url.query[name]) for name in url.query if name.startswith("ssl")
    }
    url = url.set(drivername="postgresql+asyncpg", query={})
    # Prefect expands placeholders of the form ${NAME} in the URL.
    address = url.render_as_string(hide_password=False).replace("$", "%24")
    return environment | {"PREFECT_SERVER_DATABASE_CONNECTION_URL": address}


def use_prefect_environment(environment: dict[str, str], replace: bool = False) -> None:
    """Set variables in this process, and make Prefect read its settings again if it is imported.

    Args:
        environment: The variables to set.
        replace: Whether to remove all other variables.
    """
    if replace:
        for name in os.environ.keys() - environment.keys():
            del os.environ[name]
    os.environ.update(environment)
    prefect_context = sys.modules.get("prefect.context")
    if prefect_context:
        prefect_context.refresh_global_settings_context()


def default_to_workspace() -> None:
    """Keep a Python program's runs in the workspace, unless the program names a Prefect server."""
    if not os.environ.get("PREFECT_API_URL"):
        use_prefect_environment(prefect_environment(Settings()))


def server_daemon(settings: Settings) -> Daemon:
    """Return the background process of the workspace's own Prefect server."""
    return Daemon(settings.home / "prefect", "server")


def server_url(settings: Settings) -> str | None:
    """Return the URL of the workspace's own Prefect server, or None if it is stopped."""
    daemon = server_daemon(settings)
    if not daemon.process():
        return None
    port = (daemon.folder / "port").read_text()
    return f"http://{LOOPBACK}:{port}"
