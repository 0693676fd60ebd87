"""Read-only access, for `affectbench sql` and for BI tools."""

import hmac
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, Literal

import psycopg
from psycopg import sql
from sqlalchemy import URL

from ..core.errors import UserError, first_line
from .connection import advisory_lock, driver_of, end_queries_with_client, engine, query
from .embedded import CLIENT_CHECK_SETTING

# These keep a join between two views linear in the number of texts. A merge join may match on the
# corpus alone, and then try every pair of its texts. So may a memoized nested loop, if most corpora
# are small, and a materialized one, if a filter seems to leave few rows. A hash join uses all keys.
PLANNER_SETTINGS = ("jit=off", "enable_mergejoin=off", "enable_memoize=off", "enable_material=off")


def plain_url(url: URL) -> str:
    """Return a URL as psql and other tools take it: with its password, and without a driver's name."""
    return url.set(drivername="postgresql").render_as_string(hide_password=False)


def reader_url() -> URL | None:
    """Return the URL of a role that can only read the views, creating the role if need be.

    Returns None if the owner has no password or cannot create roles, or if the role cannot log in.
    """
    owner = engine().url
    database, may_create = query(
        "SELECT current_database(), rolsuper OR rolcreaterole FROM pg_roles WHERE rolname = current_user"
    )[0]
    if not owner.password or not may_create:
        return None
    name = f"affectbench_reader_{database}"[:63]
    # Derived from the owner's, so that every machine knows it and none has to store it.
    password = hmac.new(owner.password.encode(), name.encode(), "sha256").hexdigest()[:40]
    url = owner.set(username=name, password=password)
    with advisory_lock("reader") as connection:
        assert connection
        driver = driver_of(connection)
        exists = driver.execute("SELECT 1 FROM pg_roles WHERE rolname = %s", [name]).fetchone()
        if not (exists and _can_log_in(url)):
            _set_login(driver, "ALTER" if exists else "CREATE", name, password)
            if not _can_log_in(url):  # A pooler may let only its own list of users in.
                return None
        _grant_views(driver, name)
    return url


def _set_login(
    driver: psycopg.Connection[Any], verb: Literal["CREATE", "ALTER"], name: str, password: str
) -> None:
    """Create or alter a role so that it logs in with this password. A failure is ignored."""
    statement = sql.SQL("{} ROLE {} LOGIN PASSWORD {}")
    forms = [driver.pgconn.encrypt_password(password.encode(), name.encode()).decode()]
    if driver.pgconn.ssl_in_use:
        forms.append(password)  # Some hosts, such as Neon, refuse a password that is hashed.
    for form in forms:
        with suppress(psycopg.Error):
            driver.execute(statement.format(sql.SQL(verb), sql.Identifier(name), form))
            return


def _grant_views(driver: psycopg.Connection[Any], name: str) -> None:
    """Give a role our session settings, and the right to read the owner's public views."""
    role = sql.Identifier(name)
    settings: list[str] = list(PLANNER_SETTINGS)
    if end_queries_with_client(driver):
        settings.append(CLIENT_CHECK_SETTING)
    for setting in settings:
        driver.execute(f"ALTER ROLE {role.as_string()} SET {setting}".encode())
    ungranted_views = driver.execute(
        "SELECT relname FROM pg_class WHERE relkind = 'v' AND pg_has_role(relowner, 'USAGE')"
        " AND relnamespace = 'public'::regnamespace AND NOT has_table_privilege(%s, oid, 'SELECT')",
        [name],
    ).fetchall()
    grant = sql.SQL("GRANT SELECT ON {} TO {}")
    for (view,) in ungranted_views:
        driver.execute(grant.format(sql.Identifier("public", view), role))


def _can_log_in(url: URL) -> bool:
    try:
        psycopg.connect(plain_url(url), connect_timeout=15).close()
    except psycopg.OperationalError:
        return False
    return True


@contextmanager
def read_only(
    statement: str, parameters: Sequence[Any] | None = None
) -> Iterator[tuple[list[str], Iterator[tuple[Any, ...]]]]:
    """Run a user's statement in a read-only transaction, and yield its column names and its rows."""
    url = plain_url(reader_url() or engine().url)
    try:
        with psycopg.connect(url, client_encoding="utf8") as connection:
            end_queries_with_client(connection)
            # In case this is the owner, whose role lacks them.
            for setting in PLANNER_SETTINGS:
                connection.execute(f"SET {setting}".encode())
            connection.commit()
            connection.read_only = True
            # Both ways accept a single statement only, so it cannot leave the transaction.
            if statement.lstrip().lower().startswith(("select", "with", "table", "values")):
                cursor = connection.cursor("rows")
                cursor.itersize = 5000
                cursor.execute(statement.encode(), parameters)
            else:
                cursor = connection.execute(statement.encode(), parameters, prepare=True)
            with cursor:
                if not cursor.description:
                    raise UserError("That statement returns no rows. `sql` runs queries only.")
                yield [column.name for column in cursor.description], iter(cursor)
            connection.rollback()
    except psycopg.Error as error:
        hint = error.diag.message_hint or ""
        if isinstance(error, psycopg.errors.UndefinedTable | psycopg.errors.UndefinedColumn):
            hint = hint or "`SELECT * FROM view_columns` lists what there is."
        raise UserError(f"SQL: {first_line(error)}. {hint}".strip()) from None


def check_distinct(columns: list[str]) -> None:
    """Refuse repeated column names, for a result whose values are keyed by name."""
    for name in columns:
        if columns.count(name) > 1:
            raise UserError(f"Two columns are named '{name}'. Rename one with AS.")
