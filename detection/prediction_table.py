"""The table in a user's database into which `predict` upserts its predictions, by id."""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime

import polars as pl
import sqlalchemy as sql

from ..core.errors import UserError
from ..core.options import option
from ..core.wording import format_list
from ..db.external import ExternalDatabase
from ..models.output_columns import added_columns
from ..workspace.progress import log

ID_COLUMN = "id"
_IDENTITY_COLUMN = "detector_identity"
_TIME_COLUMN = "predicted_at"
_BATCH_ROWS = 1000  # The longest IN list that every usual database takes.


class PredictionTable:
    """A table with a row for each id: the columns that `predict` adds, the identity and the time.

    Args:
        database: The database.
        name: The table's name, or SCHEMA.TABLE.
        emotions: The emotions that the detector names.
        identity: The detector's identity.
    """

    def __init__(
        self, database: ExternalDatabase, name: str, emotions: Sequence[str], identity: str
    ) -> None:
        self.database = database
        self.name = name
        self.identity = identity
        schema, _, table_name = name.rpartition(".")
        added = [
            sql.Column(column, sql.Text if dtype == pl.String else sql.Double)
            for column, dtype in added_columns(emotions).items()
        ]
        self.table = sql.Table(
            table_name,
            sql.MetaData(schema or None),
            # MySQL has no key of unlimited length.
            sql.Column(
                ID_COLUMN, sql.Text().with_variant(sql.String(255), "mysql"), primary_key=True
            ),
            *added,
            sql.Column(_IDENTITY_COLUMN, sql.Text, nullable=False),
            sql.Column(_TIME_COLUMN, sql.DateTime(timezone=True), nullable=False),
        )

    def create_or_check(self) -> None:
        """Create the table, or refuse an existing one of another shape."""
        table = self.table
        with self.database.transaction() as connection:
            inspector = sql.inspect(connection)
            if not inspector.has_table(table.name, table.schema):
                table.create(connection)
                log.info("Created the table %s", self.name)
                return
            columns = inspector.get_columns(table.name, table.schema)
            key = inspector.get_pk_constraint(table.name, table.schema)["constrained_columns"]
        found = {column["name"]: column["type"] for column in columns}
        differing = found.keys() ^ set(table.c.keys())
        differing |= {
            column.name
            for column in table.c
            if column.name in found and not _has_same_kind(found[column.name], column.type)
        }
        if differing or key != [ID_COLUMN]:
            difference = format_list(sorted(differing)) if differing else "its primary key"
            raise UserError(
                f"The table {self.name} exists, and has another shape. It differs in {difference}.\n"
                f"Nothing was written. Name a new table with {option('to_table')}."
            )

    def upsert(self, chunks: Iterable[pl.DataFrame]) -> int:
        """Write the rows that are new or differ, a batch in each transaction, and count them.

        Each chunk has the ids, followed by the `added_columns`.
        """
        written = 0
        for chunk in chunks:
            rows = chunk.with_columns(pl.lit(self.identity).alias(_IDENTITY_COLUMN))
            written += sum(map(self._upsert_batch, rows.iter_slices(_BATCH_ROWS)))
        return written

    def _upsert_batch(self, batch: pl.DataFrame) -> int:
        table, key = self.table, self.table.c[ID_COLUMN]
        select = sql.select(*(table.c[name] for name in batch.columns))
        time = {_TIME_COLUMN: datetime.now(UTC)}
        with self.database.transaction() as connection:
            found = connection.execute(select.where(key.in_(batch[ID_COLUMN].to_list())))
            stored = {row[0]: tuple(row) for row in found}
            new, changed = [], []
            for row in batch.iter_rows():
                if row == stored.get(row[0]):
                    continue
                values = dict(zip(batch.columns, row, strict=True)) | time
                if row[0] in stored:
                    changed.append({"stored_id": values.pop(ID_COLUMN), **values})
                else:
                    new.append(values)
            if new:
                connection.execute(table.insert(), new)
            if changed:
                connection.execute(table.update().where(key == sql.bindparam("stored_id")), changed)
        return len(new) + len(changed)


def _has_same_kind(found: object, wanted: object) -> bool:
    """Return whether a column's type holds the wanted one's values exactly."""
    kinds = (sql.String, sql.Double, sql.DateTime)
    return any(isinstance(found, kind) and isinstance(wanted, kind) for kind in kinds)
