-- The texts of one split that have a copy or a near-duplicate in another, and the groups that both hold.
WITH pairs (split_a, split_b) AS (VALUES ('train', 'dev'), ('train', 'test'), ('dev', 'test'))

SELECT corpora.name AS corpus, split_a, split_b, overlap.*
FROM store.corpora
JOIN store.corpus_versions AS versions ON versions.id = corpora.version_id
JOIN pairs ON versions.splits @> ARRAY[split_a, split_b]
CROSS JOIN LATERAL (
    SELECT
        count(DISTINCT text_id) FILTER (WHERE split = split_b AND near_copy) AS texts,
        count(DISTINCT text_id) FILTER (WHERE split = split_b AND exact_copy) AS exact_texts,
        count(DISTINCT text_group) FILTER (WHERE split = split_b AND same_group) AS groups
    FROM (
        SELECT
            split, text_id, text_group,
            bool_or(split = split_a) OVER (PARTITION BY duplicate_group) AS near_copy,
            bool_or(split = split_a) OVER (PARTITION BY text_id) AS exact_copy,
            bool_or(split = split_a) OVER (PARTITION BY text_group) AS same_group
        FROM store.items
        WHERE version_id = corpora.version_id AND split IN (split_a, split_b)
    ) AS marked
) AS overlap
WHERE overlap.groups > 0
