"""The server behind each answer, and the share of answers that were read from prose.

The stamp `outdated` has the stored answers read again.
"""

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE store.answers ADD server text;
        ALTER TABLE store.evaluations ADD prose_texts integer;
        INSERT INTO store.stamps
        SELECT 'outdated', 'answers' FROM store.detectors WHERE spec ->> 'kind' = 'llm' LIMIT 1
        ON CONFLICT DO NOTHING;
    """)
