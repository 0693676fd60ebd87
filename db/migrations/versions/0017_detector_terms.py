"""The terms of use of each evaluation's detector. Those of earlier evaluations are unknown."""

from alembic import op

revision = "0017"
down_revision = "0016"


def upgrade() -> None:
    op.execute("ALTER TABLE store.evaluations ADD COLUMN terms text")
