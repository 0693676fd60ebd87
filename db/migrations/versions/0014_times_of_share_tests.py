"""When each corpus's shares were tested, kept apart from the results, which a deletion removes."""

from alembic import op

revision = "0014"
down_revision = "0013"


def upgrade() -> None:
    op.execute("""
        CREATE TABLE store.test_times (
            corpus text, attribute text, tested_at timestamptz,
            PRIMARY KEY (corpus, attribute, tested_at)
        );
        INSERT INTO store.test_times
        SELECT DISTINCT versions.corpus, attribute, measured_at
        FROM store.measurements
        JOIN store.share_tests ON measurement_id = measurements.id
        JOIN store.evaluations ON evaluations.id = evaluation_id
        JOIN store.corpus_versions AS versions ON versions.id = evaluations.version_id
        WHERE attribute IS NOT NULL AND p_uncorrected IS NOT NULL;
    """)
