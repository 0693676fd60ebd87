"""The server behind each answer, the answers read from prose, and a handed-over run's outcome.

The stamp `outdated` has the stored answers read again.
"""

from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE store.answers ADD server text;
        ALTER TABLE store.evaluations ADD prose_texts integer;
        ALTER TABLE store.runs ADD outcome jsonb;
        ALTER TABLE store.items RENAME draw TO sample_place;
        ALTER INDEX store.items_by_draw RENAME TO items_by_sample_place;
        INSERT INTO store.stamps
        SELECT 'outdated', 'answers' FROM store.detectors WHERE spec ->> 'kind' = 'llm' LIMIT 1
        ON CONFLICT DO NOTHING;
    """)
