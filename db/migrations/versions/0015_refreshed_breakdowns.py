"""The options with which `measure` refreshes a breakdown. Earlier runs recorded their date order."""

from alembic import op

revision = "0015"
down_revision = "0014"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE store.measurements ADD COLUMN refresh_options jsonb DEFAULT '{}';
        UPDATE store.measurements
        SET refresh_options = jsonb_build_object('dates', parameters -> 'dates')
        FROM store.runs WHERE runs.id = run_id AND period IS NOT NULL;
    """)
