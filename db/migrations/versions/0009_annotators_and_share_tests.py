"""Sheets dealt to annotators, each one's own rate, omnibus tests, and groups that retweets do not chain."""

from alembic import op

revision = "0009"
down_revision = "0008"

_DRAWS = """
    ALTER TABLE store.draws
        ADD COLUMN first_id integer,
        ADD COLUMN annotator text,
        ADD COLUMN overlap double precision,
        ADD COLUMN answered_at timestamptz;
    UPDATE store.draws SET answered_at = (
        SELECT min(added_at) FROM store.drawn_texts JOIN store.labels USING (text_id)
        JOIN store.sheets ON sheets.id = sheet_id
        WHERE draw_id = draws.id AND answered <> '{}' AND labels.corpus = draws.corpus
          AND added_at > drawn_at
    );
"""
_TESTS = """
    ALTER TABLE store.measurements
        ADD COLUMN tests_in_run integer,
        ADD COLUMN looks integer NOT NULL DEFAULT 1,
        ADD COLUMN compared_new_texts boolean NOT NULL DEFAULT false;
    ALTER TABLE store.share_tests
        ADD COLUMN kind text,
        ADD COLUMN controls text[],
        ADD COLUMN untested_because text,
        ALTER COLUMN low DROP NOT NULL,
        ALTER COLUMN high DROP NOT NULL,
        ALTER COLUMN p_uncorrected DROP NOT NULL,
        ALTER COLUMN p_value DROP NOT NULL;
    UPDATE store.share_tests SET kind = CASE WHEN value_a IS NULL THEN 'trend' ELSE 'pair' END;
    ALTER TABLE store.share_tests ALTER COLUMN kind SET NOT NULL;
    CREATE TABLE store.annotator_shares (
        measurement_id integer REFERENCES store.measurements,
        emotion text,
        place integer,
        annotator text,
        labelled integer NOT NULL,
        share double precision NOT NULL,
        PRIMARY KEY (measurement_id, emotion, place, annotator)
    );
"""
# These took no account of periods that vary, of annotators, or of authors in several groups.
_WITHDRAWN = """
    UPDATE store.share_tests SET p_value = NULL, untested_because = 'outdated'
    FROM store.measurements, store.evaluations, store.corpus_versions AS versions
    WHERE measurements.id = measurement_id AND evaluations.id = evaluation_id AND versions.id = version_id
      AND (kind = 'trend' OR group_column IS NOT NULL OR versions.id IN (
          SELECT version_id FROM store.votes GROUP BY 1 HAVING count(DISTINCT annotator) > 1
      ));
"""
_REGROUPED = """
    UPDATE store.corpus_versions SET groups = NULL WHERE group_column IS NOT NULL;
    UPDATE store.evaluations SET scored = false
    WHERE version_id IN (SELECT id FROM store.corpus_versions WHERE group_column IS NOT NULL);
    INSERT INTO store.stamps SELECT 'outdated', 'scores' FROM store.corpus_versions
    WHERE group_column IS NOT NULL LIMIT 1 ON CONFLICT DO NOTHING;
"""


def upgrade() -> None:
    for statements in (_DRAWS, _TESTS, _WITHDRAWN, _REGROUPED):
        op.execute(statements)
