-- The items of each version that have labels. It reads no other items.
SELECT
    versions.id AS version_id,
    versions.emotions AS labelled_emotions,
    item.item_key,
    item_id,
    text_id,
    origin_text_id,
    sample_key,
    (scored_split IS NULL OR split = scored_split) IS TRUE AS scored,
    gold
FROM store.corpus_versions AS versions
JOIN store.item_labels AS labels
    ON labels.corpus_id = versions.corpus_id
    AND versions.id BETWEEN labels.first_version_id AND labels.last_version_id
/* The condition on the corpus lets a join look items up by their id. */
JOIN store.item_rows AS item ON (item.item_key, item.corpus_id) = (labels.item_key, versions.corpus_id)
