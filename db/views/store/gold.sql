-- The labels of each version's labelled items, as an array in the version's order of emotions.
SELECT versions.id AS version_id, labels.item_key, labels.gold
FROM store.corpus_versions AS versions
JOIN store.item_labels AS labels
    ON labels.corpus_id = versions.corpus_id
    AND versions.id BETWEEN labels.first_version_id AND labels.last_version_id
