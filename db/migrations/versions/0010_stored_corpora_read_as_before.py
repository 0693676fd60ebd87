"""Corpora that were read before texts were repaired and exports recognised keep that reading."""

from alembic import op

revision = "0010"
down_revision = "0009"


def upgrade() -> None:
    op.execute("""
        UPDATE store.corpus_versions
        SET source = source || jsonb_build_object('raw_texts', true, 'format', 'none')
        WHERE source ? 'files'
    """)
