-- The items outside the held-out split. A detector may learn from the labelled ones.
SELECT items.*
FROM store.items
JOIN store.corpus_versions ON corpus_versions.id = version_id
WHERE scored_split IS NULL OR NOT scored
