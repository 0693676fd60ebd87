"""Append-only labels, reviews, replaced sheets, and the record of the files that commands wrote."""

from alembic import op

revision = "0008"
down_revision = "0007"

_TABLES = """
    ALTER TABLE store.corpus_versions
        ADD COLUMN last_sheet_id integer,
        ADD COLUMN encodings jsonb NOT NULL DEFAULT '{}';
    ALTER TABLE store.draws ADD COLUMN is_replaced boolean NOT NULL DEFAULT false;
    ALTER TABLE store.sheets
        ADD COLUMN is_review boolean NOT NULL DEFAULT false,
        ADD COLUMN is_withdrawn boolean NOT NULL DEFAULT false,
        ADD COLUMN is_complete boolean NOT NULL DEFAULT false;
    ALTER TABLE store.sheets ALTER COLUMN is_complete SET DEFAULT true;
    ALTER TABLE store.labels
        ADD COLUMN is_repeat boolean NOT NULL DEFAULT false,
        DROP CONSTRAINT labels_pkey,
        ADD PRIMARY KEY (sheet_id, text_id, annotator, emotion);
    CREATE INDEX labels_by_text ON store.labels (corpus, text_id);
    CREATE TABLE store.written_files (
        location text,
        digest text,
        kind text NOT NULL,
        PRIMARY KEY (location, digest)
    );
"""
_SHEETS_WRITTEN = """
    INSERT INTO store.written_files
    SELECT DISTINCT sheet, digest, 'sheet' FROM store.draws WHERE digest IS NOT NULL;
    ALTER TABLE store.draws DROP COLUMN digest;
    UPDATE store.draws SET is_replaced = true
    WHERE EXISTS (SELECT FROM store.draws AS later WHERE later.sheet = draws.sheet AND later.id > draws.id)
      AND NOT EXISTS (SELECT FROM store.drawn_texts WHERE draw_id = draws.id AND answered <> '{}');
"""
# A sheet did not record the draw that it answered. A review's has its path, or just its texts.
_REVIEWS = """
    WITH returned AS (
        SELECT sheet_id, array_agg(DISTINCT text_id) AS texts FROM store.labels GROUP BY 1
    ), reviewed AS (
        SELECT corpus, sheet, drawn_at, array_agg(text_id) AS texts
        FROM store.draws JOIN store.drawn_texts ON draw_id = id
        WHERE purpose = 'review' AND answered <> '{}' GROUP BY id
    )
    UPDATE store.sheets SET is_review = true FROM returned, reviewed
    WHERE sheet_id = id AND reviewed.corpus = sheets.corpus AND drawn_at < added_at
      AND returned.texts <@ reviewed.texts AND (path = sheet OR returned.texts @> reviewed.texts);
    DELETE FROM store.votes
    USING store.corpora, store.items, store.labels, store.sheets
    WHERE votes.version_id = corpora.version_id
      AND (items.version_id, items.item_id) = (votes.version_id, votes.item_id)
      AND (labels.corpus, labels.text_id) = (corpora.name, items.text_id)
      AND (labels.annotator, labels.emotion) = (votes.annotator, votes.emotion)
      AND sheets.id = sheet_id AND is_review;
"""


def upgrade() -> None:
    for statements in (_TABLES, _SHEETS_WRITTEN, _REVIEWS):
        op.execute(statements)
