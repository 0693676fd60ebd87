-- The items of each version that have labels. It reads no other items.
SELECT
    version_id,
    item_key,
    item_id,
    text_id,
    origin_text_id,
    sample_key,
    (scored_split IS NULL OR split = scored_split) IS TRUE AS scored,
    gold
FROM store.gold
JOIN store.item_rows USING (item_key)
JOIN store.corpus_versions ON corpus_versions.id = version_id
