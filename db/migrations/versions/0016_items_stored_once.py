"""Each item is stored once, and what differs between versions is valid in a range of them.

Until now, every version had its own copy of all items and votes. Dropping those tables gives their
space back.
"""

import hashlib

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

_VALIDITY = """
    corpus_id integer NOT NULL, first_version_id integer NOT NULL, last_version_id integer NOT NULL
"""
_TABLES = f"""
ALTER TABLE store.votes RENAME TO old_votes;
DROP INDEX store.votes_by_version;

CREATE TABLE store.item_rows (
    item_key bigint NOT NULL, text_id bigint NOT NULL, origin_text_id bigint NOT NULL,
    sample_key bigint NOT NULL, digest_high bigint NOT NULL, digest_low bigint NOT NULL,
    corpus_id integer NOT NULL, block integer NOT NULL, words integer NOT NULL,
    item_id text NOT NULL, split text, attributes jsonb NOT NULL
);
CREATE TABLE store.block_layouts (
    {_VALIDITY}, block integer NOT NULL, positions integer[] NOT NULL, occurrences integer[] NOT NULL,
    duplicate_groups integer[] NOT NULL, text_groups integer[] NOT NULL
);
CREATE TABLE store.block_folds ({_VALIDITY}, block integer NOT NULL, folds smallint[] NOT NULL);
CREATE TABLE store.item_labels (item_key bigint NOT NULL, {_VALIDITY}, gold boolean[] NOT NULL);
CREATE TABLE store.votes (
    {_VALIDITY}, item_id text NOT NULL, annotator text NOT NULL, emotion text NOT NULL, present boolean
);
CREATE TABLE store.signatures (
    corpus_id integer, name text, chunk integer, cells bytea NOT NULL,
    PRIMARY KEY (corpus_id, name, chunk)
);
-- Hashes do not compress.
ALTER TABLE store.signatures ALTER cells SET STORAGE EXTERNAL;

ALTER TABLE store.corpus_versions
    ADD corpus_id integer, ADD first_block integer,
    ADD attributes text[], ADD splits text[], ADD health jsonb, ADD reading jsonb;
UPDATE store.corpus_versions AS own
SET corpus_id = (SELECT min(id) FROM store.corpus_versions WHERE corpus = own.corpus);

-- Each version's rank in its corpus, and the last id before the next version.
CREATE TEMPORARY TABLE spans AS
SELECT id AS version_id, corpus_id, parent_version_id IS NOT NULL AS is_derived,
       row_number() OVER of_corpus AS rank,
       coalesce(lead(id) OVER of_corpus - 1, 2147483647) AS until
FROM store.corpus_versions WINDOW of_corpus AS (PARTITION BY corpus_id ORDER BY id);
CREATE TEMPORARY TABLE sample_keys (item_id text, sample_key bigint);
"""

# An item's key follows from where it first appears. Each corpus starts a new block of 100 keys.
_ITEMS = r"""
CREATE TEMPORARY TABLE appearances AS
SELECT corpus_id, version_id, position,
       min(version_id::bigint << 32 | position) OVER (PARTITION BY corpus_id, content, copy) AS first
FROM (
    SELECT *, row_number() OVER (PARTITION BY version_id, content ORDER BY position) AS copy FROM (
        SELECT corpus_id, version_id, position, sha256(convert_to(
            ROW(item_id, text_id, origin_text_id, split, attributes)::text, 'UTF8'
        )) AS content
        FROM store.items JOIN spans USING (version_id)
    ) AS hashed
) AS numbered;

CREATE TEMPORARY TABLE firsts AS
WITH firsts AS (
    SELECT *, row_number() OVER (PARTITION BY corpus_id ORDER BY first) - 1 AS number
    FROM appearances WHERE first = version_id::bigint << 32 | position
), starts AS (
    SELECT corpus_id, sum(blocks) OVER (ORDER BY corpus_id) - blocks + 1 AS first_block
    FROM (SELECT corpus_id, max(number) / 100 + 1 AS blocks FROM firsts GROUP BY 1) AS sizes
)
SELECT first, version_id, position, (100 * first_block + number)::bigint AS item_key
FROM firsts JOIN starts USING (corpus_id);
ANALYZE spans, sample_keys, appearances, firsts;

-- The digest is that of the item as a file gives it, whose JSON has sorted keys and no spaces.
INSERT INTO store.item_rows
SELECT item_key, text_id, origin_text_id, sample_key,
       ('x' || left(hash, 16))::bit(64)::bigint, ('x' || substr(hash, 17, 16))::bit(64)::bigint,
       corpus_id, item_key / 100, words, item_id, split, attributes
FROM firsts JOIN store.items USING (version_id, position) JOIN spans USING (version_id)
JOIN sample_keys USING (item_id) JOIN store.texts ON texts.id = text_id
CROSS JOIN LATERAL (
    SELECT encode(sha256(
        textsend(item_id) || '\x00'::bytea || textsend(texts.text) || '\x00'::bytea
        || textsend(coalesce(split, '')) || '\x00'::bytea
        || textsend(CASE WHEN is_derived THEN attributes::text ELSE '{' || coalesce((
            SELECT string_agg(to_json(key)::text || chr(58) || value::text, ',' ORDER BY key COLLATE "C")
            FROM jsonb_each(attributes)
        ), '') || '}' END)
        || '\x00'::bytea || textsend(CASE WHEN is_derived THEN origin_text_id::text ELSE '' END)
    ), 'hex') OFFSET 0
) AS digests (hash)
ORDER BY item_key;

CREATE TEMPORARY TABLE keyed AS
SELECT items.version_id, item_key, items.position, occurrence, duplicate_group, text_group, fold, gold
FROM store.items JOIN appearances USING (version_id, position) JOIN firsts USING (first);
ANALYZE keyed;

CREATE TEMPORARY TABLE blocks AS
SELECT version_id, block,
       array_agg(coalesce(position, 0) ORDER BY slot) AS positions,
       array_agg(coalesce(occurrence, 0) ORDER BY slot) AS occurrences,
       array_agg(coalesce(duplicate_group, 0) ORDER BY slot) AS duplicate_groups,
       array_agg(coalesce(text_group, 0) ORDER BY slot) AS text_groups,
       array_agg(coalesce(fold, 0)::smallint ORDER BY slot) AS folds
FROM (
    SELECT version_id, block, slot, 100 * block + slot AS item_key
    FROM (SELECT DISTINCT version_id, item_key / 100 AS block FROM keyed) AS used
    CROSS JOIN generate_series(0, 99) AS slot
) AS slots LEFT JOIN keyed USING (version_id, item_key)
GROUP BY version_id, block;
"""

_SUMMARIES = """
UPDATE store.corpus_versions AS own SET
    first_block = coalesce((
        SELECT min(block) FROM store.block_layouts
        WHERE corpus_id = own.corpus_id AND own.id BETWEEN first_version_id AND last_version_id
    ), 0),
    attributes = ARRAY(
        SELECT jsonb_object_keys(attributes) FROM store.items WHERE version_id = own.id AND position = 1
    ),
    splits = ARRAY(
        SELECT DISTINCT split FROM store.items WHERE version_id = own.id AND split IS NOT NULL ORDER BY 1
    ),
    health = (
        WITH own_items AS NOT MATERIALIZED (SELECT * FROM store.items WHERE version_id = own.id),
        copies AS (
            SELECT * FROM (
                SELECT text_id, split, gold, count(*) OVER (PARTITION BY text_id) FROM own_items
            ) AS counted WHERE count > 1
        )
        SELECT jsonb_build_object(
            'min_words', min(words),
            'median_words', percentile_disc(0.5) WITHIN GROUP (ORDER BY words),
            'max_words', max(words),
            'duplicates', count(*) FILTER (WHERE occurrence > 0),
            'near_duplicates', count(*) FILTER (WHERE occurrence = 0 AND duplicate_group <> position),
            'largest_group', (SELECT count(*) FROM own_items GROUP BY text_group ORDER BY 1 DESC LIMIT 1),
            'conflicting_texts', (
                SELECT count(DISTINCT text_id) FROM (
                    SELECT text_id FROM copies, unnest(gold) WITH ORDINALITY AS label (present, place)
                    GROUP BY text_id, place HAVING bool_or(present) AND NOT bool_and(present)
                ) AS disputed
            ),
            'shared_texts', (
                SELECT count(*) FROM (
                    SELECT FROM copies GROUP BY text_id HAVING count(DISTINCT split) > 1
                ) AS shared
            )
        ) FROM own_items
    );
ALTER TABLE store.corpus_versions ALTER corpus_id SET NOT NULL, ALTER attributes SET NOT NULL,
    ALTER first_block SET NOT NULL, ALTER splits SET NOT NULL, ALTER health SET NOT NULL;

-- A sample's last item has its highest key. A sample without items of a kind gets -1.
ALTER TABLE store.evaluations ADD last_labelled_key bigint, ADD last_unlabelled_key bigint;
CREATE INDEX ON sample_keys (item_id);
UPDATE store.evaluations AS own SET (last_labelled_key, last_unlabelled_key) = (
    SELECT coalesce(max(sample_key) FILTER (WHERE sample_place > 0), -1),
           coalesce(max(sample_key) FILTER (WHERE sample_place < 0), -1)
    FROM store.items JOIN sample_keys USING (item_id)
    WHERE version_id = own.version_id AND sample_place IN (own.n, -own.unlabelled)
);
ALTER TABLE store.evaluations
    ALTER last_labelled_key SET NOT NULL, ALTER last_unlabelled_key SET NOT NULL;
"""

_FINISH = """
DROP TABLE store.items, store.old_votes, spans, sample_keys, appearances, firsts, keyed, blocks;

ALTER TABLE store.item_rows ADD PRIMARY KEY (item_key);
CREATE INDEX item_rows_by_block ON store.item_rows (corpus_id, block);
CREATE INDEX item_rows_by_item_id ON store.item_rows (corpus_id, item_id);
CREATE INDEX item_rows_by_text ON store.item_rows (text_id);
CREATE INDEX block_layouts_by_version ON store.block_layouts (corpus_id, last_version_id);
CREATE INDEX block_layouts_by_block ON store.block_layouts (block, last_version_id);
CREATE INDEX block_folds_by_version ON store.block_folds (corpus_id, last_version_id);
CREATE INDEX block_folds_by_block ON store.block_folds (block, last_version_id);
CREATE INDEX item_labels_by_version ON store.item_labels (corpus_id, last_version_id);
CREATE INDEX item_labels_by_item ON store.item_labels (item_key);
CREATE INDEX votes_by_version ON store.votes (corpus_id, last_version_id);
ANALYZE store.item_rows, store.block_layouts, store.block_folds, store.item_labels, store.votes;
"""


def _compute_sample_keys() -> None:
    """Hash each item id as the shuffle always has. Postgres lacks BLAKE2."""
    connection = op.get_bind()
    distinct_ids = sa.text("SELECT DISTINCT item_id FROM store.items").execution_options(
        yield_per=50_000
    )
    insert = sa.text(
        "INSERT INTO sample_keys SELECT * FROM unnest(CAST(:ids AS text[]), CAST(:keys AS bigint[]))"
    )
    for ids in connection.scalars(distinct_ids).partitions():
        hashes = (hashlib.blake2b(f"0:{item_id}".encode(), digest_size=8) for item_id in ids)
        keys = [int.from_bytes(hashed.digest(), "big") >> 1 for hashed in hashes]
        connection.execute(insert, {"ids": list(ids), "keys": keys})


def _insert_ranges(table: str, columns: str, source: str) -> None:
    """Store a row once for each run of consecutive versions that have it."""
    op.execute(f"""
        INSERT INTO store.{table} (corpus_id, first_version_id, last_version_id, {columns})
        SELECT corpus_id, min(version_id), max(until), {columns} FROM (
            SELECT *, rank - row_number() OVER (
                PARTITION BY corpus_id, {columns}, copy ORDER BY rank
            ) AS run
            FROM (
                SELECT spans.*, {columns}, row_number() OVER (PARTITION BY version_id, {columns}) AS copy
                FROM {source} JOIN spans USING (version_id)
            ) AS numbered
        ) AS runs
        GROUP BY corpus_id, {columns}, copy, run
    """)


def upgrade() -> None:
    op.execute(_TABLES)
    _compute_sample_keys()
    op.execute(_ITEMS)
    layout = "block, positions, occurrences, duplicate_groups, text_groups"
    _insert_ranges("block_layouts", layout, "blocks")
    _insert_ranges("block_folds", "block, folds", "blocks")
    labelled = "(SELECT * FROM keyed WHERE true = ANY (gold) OR false = ANY (gold)) AS labelled"
    _insert_ranges("item_labels", "item_key, gold", labelled)
    _insert_ranges("votes", "item_id, annotator, emotion, present", "store.old_votes")
    op.execute(_SUMMARIES)
    op.execute(_FINISH)
