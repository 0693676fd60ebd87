-- The items of every corpus version. `corpora/queries/history.py` explains the tables behind it.
SELECT
    versions.id AS version_id,
    item.item_key,
    item.item_id,
    item.text_id,
    item.origin_text_id,
    item.split,
    item.attributes,
    item.words,
    item.sample_key,
    (versions.scored_split IS NULL OR item.split = versions.scored_split) IS TRUE AS scored,
    layout.position,
    layout.occurrence,
    layout.duplicate_group,
    layout.text_group,
    /* A subquery costs nothing where the column is not used. */
    (
        SELECT folds[slot] FROM store.block_folds
        WHERE block = item.block AND versions.id BETWEEN first_version_id AND last_version_id
    ) AS fold,
    /* An outer join with the labels would keep the planner from looking items up by their id. */
    (
        SELECT true FROM store.item_labels
        WHERE item_key = item.item_key AND versions.id BETWEEN first_version_id AND last_version_id
    ) IS NOT NULL AS is_labelled
FROM store.corpus_versions AS versions
JOIN store.item_rows AS item ON item.corpus_id = versions.corpus_id AND item.block >= versions.first_block
CROSS JOIN LATERAL (SELECT (item.item_key % 100)::int + 1) AS within_block (slot)
/* As a plain join, these conditions look to the planner as if they left one row of a corpus, and it
   would then compare every such row with every row of any view that this one is joined to. */
CROSS JOIN LATERAL (
    SELECT
        positions[slot] AS position,
        occurrences[slot] AS occurrence,
        duplicate_groups[slot] AS duplicate_group,
        text_groups[slot] AS text_group
    FROM store.block_layouts
    WHERE block = item.block AND versions.id BETWEEN first_version_id AND last_version_id
      AND positions[slot] <> 0
    LIMIT 1
) AS layout
