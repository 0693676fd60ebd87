"""Groups of texts, samples of labelled texts, leaks and prices, and one table of scores.

The stored scores are dropped. The stamp `outdated` has them worked out again from the predictions.
"""

from alembic import op

revision = "0003"
down_revision = "0002"

_CORPORA = """
ALTER TABLE store.corpus_versions
    ADD labelled_texts integer, ADD group_column text, ADD groups integer, ADD folds_hash text;
ALTER TABLE store.items ADD text_group integer;

CREATE TEMPORARY TABLE redrawn ON COMMIT DROP AS
SELECT version_id, position, draw AS old_draw,
       CASE WHEN draw IS NOT NULL THEN
           row_number() OVER (PARTITION BY version_id, labelled ORDER BY draw)
           * CASE WHEN labelled THEN 1 ELSE -1 END
       END AS new_draw
FROM store.items, LATERAL (SELECT (true = ANY (gold) OR false = ANY (gold)) IS TRUE AS labelled) AS x;
CREATE INDEX ON redrawn (version_id, old_draw);
ANALYZE redrawn;

UPDATE store.items SET draw = new_draw, text_group = duplicate_group
FROM redrawn WHERE (redrawn.version_id, redrawn.position) = (items.version_id, items.position);
ALTER TABLE store.items ALTER text_group SET NOT NULL;
UPDATE store.corpus_versions AS v
SET labelled_texts = (SELECT count(*) FROM redrawn WHERE version_id = v.id AND new_draw > 0);
ALTER TABLE store.corpus_versions ALTER labelled_texts SET NOT NULL;

WITH RECURSIVE up_to_date AS (
    SELECT c.version_id FROM store.corpora AS c JOIN store.corpus_versions AS v ON v.id = c.version_id
    WHERE NOT v.source ? 'grouping'
    UNION
    SELECT c.version_id FROM store.corpora AS c JOIN store.corpus_versions AS v ON v.id = c.version_id
    JOIN up_to_date AS parent ON parent.version_id = v.parent_version_id
)
DELETE FROM store.corpora WHERE version_id NOT IN (TABLE up_to_date);
"""

_EVALUATIONS = """
ALTER TABLE store.evaluations
    DROP CONSTRAINT evaluations_version_id_detector_detector_id_n_key,
    DROP tokens,
    ADD unlabelled integer,
    ADD teacher_version_id integer REFERENCES store.corpus_versions (id),
    ADD declared_versions integer[],
    ADD input_price double precision, ADD output_price double precision,
    ADD scored boolean NOT NULL DEFAULT false,
    ADD groups integer,
    ADD exact_leaked_texts integer,
    ADD macro_f1_without_leaks double precision,
    ADD prompt_tokens bigint, ADD completion_tokens bigint;

UPDATE store.evaluations AS e
SET (n, unlabelled) = (
        SELECT count(*) FILTER (WHERE new_draw > 0), count(*) FILTER (WHERE new_draw < 0)
        FROM redrawn WHERE version_id = e.version_id AND old_draw <= e.n
    ),
    teacher_version_id = (
        SELECT version_id FROM store.trainings WHERE detector_id = d.id AND part = 'model'
    ),
    declared_versions = CASE
        WHEN d.spec ->> 'kind' IN ('lexicon', 'emoatlas', 'constant')
            OR d.spec ? 'training' AND d.spec ->> 'kind' <> 'llm'
        THEN '{}'::integer[]
    END
FROM store.detectors AS d WHERE d.id = e.detector_id;

ALTER TABLE store.evaluations
    ALTER unlabelled SET NOT NULL,
    ADD UNIQUE (version_id, detector, detector_id, n, unlabelled);
"""

_SCORES = """
DROP TABLE store.training_texts, store.resamples, store.intervals, store.emotion_counts;
TRUNCATE store.confusion_counts, store.differences;
ALTER TABLE store.differences ALTER low DROP NOT NULL, ALTER high DROP NOT NULL;
ALTER TABLE store.item_differences ALTER low DROP NOT NULL, ALTER high DROP NOT NULL;
ALTER TABLE store.changes
    ALTER low DROP NOT NULL, ALTER high DROP NOT NULL, ALTER p_uncorrected DROP NOT NULL;

CREATE TABLE store.leaks (
    evaluation_id integer, text_id bigint, kind text NOT NULL, PRIMARY KEY (evaluation_id, text_id)
);
CREATE TABLE store.emotion_counts (
    evaluation_id integer REFERENCES store.evaluations (id),
    emotion text,
    tp double precision NOT NULL, fp double precision NOT NULL,
    fn double precision NOT NULL, tn double precision NOT NULL,
    positive_groups integer NOT NULL,
    PRIMARY KEY (evaluation_id, emotion)
);
CREATE TABLE store.scores (
    evaluation_id integer REFERENCES store.evaluations (id),
    emotion text,
    metric text,
    value double precision NOT NULL,
    mean double precision, low double precision, high double precision,
    PRIMARY KEY (evaluation_id, emotion, metric)
);
CREATE TABLE store.subset_scores (
    evaluation_id integer NOT NULL REFERENCES store.evaluations (id),
    emotions text[] NOT NULL,
    metric text NOT NULL,
    value double precision NOT NULL,
    mean double precision, low double precision, high double precision
);
CREATE INDEX subset_scores_by_evaluation ON store.subset_scores (evaluation_id);
CREATE TABLE store.boards (
    version_id integer REFERENCES store.corpus_versions (id),
    n integer,
    members integer[] NOT NULL,
    PRIMARY KEY (version_id, n)
);

INSERT INTO store.stamps SELECT 'outdated', 'scores' FROM store.corpus_versions LIMIT 1;
ANALYZE store.items (version_id, text_id, item_id, draw, occurrence, fold);
"""


def upgrade() -> None:
    for statements in (_CORPORA, _EVALUATIONS, _SCORES):
        op.execute(statements)
