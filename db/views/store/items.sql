-- The items of every corpus version. `corpora/queries/history.py` explains the tables behind it.
SELECT
    versions.id AS version_id,
    item.item_key,
    item.block,
    item.item_id,
    item.text_id,
    item.origin_text_id,
    item.split,
    item.attributes,
    item.words,
    item.sample_key,
    (versions.scored_split IS NULL OR item.split = versions.scored_split) IS TRUE AS scored,
    layout.positions[slot] AS position,
    layout.occurrences[slot] AS occurrence,
    layout.duplicate_groups[slot] AS duplicate_group,
    layout.text_groups[slot] AS text_group,
    /* A subquery costs nothing where the column is not used. */
    (
        SELECT folds[slot] FROM store.block_folds AS own
        WHERE own.block = item.block AND versions.id BETWEEN own.first_version_id AND own.last_version_id
    ) AS fold
FROM store.corpus_versions AS versions
JOIN store.block_layouts AS layout
    ON layout.corpus_id = versions.corpus_id
    AND versions.id BETWEEN layout.first_version_id AND layout.last_version_id
JOIN store.item_rows AS item ON (item.corpus_id, item.block) = (versions.corpus_id, layout.block)
CROSS JOIN LATERAL (SELECT (item.item_key % 100)::int + 1) AS within_block (slot)
WHERE layout.positions[slot] <> 0
