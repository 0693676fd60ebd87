-- The items outside the held-out split. A detector may learn from the labelled ones.
SELECT items.*, gold IS NOT NULL AS is_labelled
FROM store.items
JOIN store.corpus_versions ON corpus_versions.id = version_id
LEFT JOIN store.gold USING (version_id, item_key)
WHERE scored_split IS NULL OR NOT scored
