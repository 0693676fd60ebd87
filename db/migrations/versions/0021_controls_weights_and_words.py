"""Controls, weights, crossed groups, the words behind a share, and the table for further analysis."""

from alembic import op

revision = "0021"
down_revision = "0020"


def upgrade() -> None:
    op.execute("""
        ALTER TABLE store.measurements ADD COLUMN weight text;
        ALTER TABLE store.shares ADD COLUMN within text;
        ALTER TABLE store.share_tests
            ADD COLUMN within text,
            ADD COLUMN unadjusted double precision,
            ADD COLUMN unadjusted_low double precision,
            ADD COLUMN unadjusted_high double precision;
        CREATE TABLE store.share_coefficients (
            measurement_id integer NOT NULL REFERENCES store.measurements,
            emotion text NOT NULL,
            place integer NOT NULL,
            term text NOT NULL,
            category text,
            reference text,
            is_control boolean NOT NULL,
            value double precision,
            low double precision,
            high double precision,
            p_uncorrected double precision,
            untested_because text,
            PRIMARY KEY (measurement_id, emotion, place)
        );
        CREATE TABLE store.distinctive_terms (
            measurement_id integer NOT NULL REFERENCES store.measurements,
            emotion text NOT NULL,
            place integer NOT NULL,
            rank integer NOT NULL,
            term text NOT NULL,
            texts integer NOT NULL,
            z double precision NOT NULL,
            PRIMARY KEY (measurement_id, emotion, place, rank)
        );
        CREATE TABLE store.typical_texts (
            measurement_id integer NOT NULL REFERENCES store.measurements,
            emotion text NOT NULL,
            place integer NOT NULL,
            rank integer NOT NULL,
            item_key bigint NOT NULL,
            PRIMARY KEY (measurement_id, emotion, place, rank)
        );
        CREATE TABLE store.analysis_formulas (
            measurement_id integer NOT NULL REFERENCES store.measurements,
            emotion text NOT NULL,
            intercept double precision NOT NULL,
            slope double precision NOT NULL,
            mean_score double precision NOT NULL,
            PRIMARY KEY (measurement_id, emotion)
        );
        CREATE TABLE store.analysis_blocks (
            measurement_id integer NOT NULL REFERENCES store.measurements,
            emotion text NOT NULL,
            block integer NOT NULL,
            labels double precision[] NOT NULL,
            design_weights double precision[] NOT NULL,
            PRIMARY KEY (measurement_id, emotion, block)
        );
    """)
