"""Tests of a change at an event, and which tests belong to the user's hypotheses."""

from alembic import op

revision = "0020"
down_revision = "0019"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE store.measurements ADD COLUMN hypotheses_in_run integer;
        ALTER TABLE store.share_tests
            ADD COLUMN event_on date,
            ADD COLUMN is_exploratory boolean,
            ALTER COLUMN value DROP NOT NULL;
    """)
