"""The stamp `outdated` has the stored answers of LLMs read again, without lists of words."""

from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.execute("""
        INSERT INTO store.stamps
        SELECT 'outdated', 'answers' FROM store.detectors WHERE spec ->> 'kind' = 'llm' LIMIT 1
        ON CONFLICT DO NOTHING
    """)
