-- How many different texts two splits of a corpus share.
WITH pairs (split_a, split_b) AS (VALUES ('train', 'dev'), ('train', 'test'), ('dev', 'test'))

SELECT corpus, split_a, split_b, count(*) AS texts
FROM duplicate_texts
JOIN pairs ON splits @> ARRAY[split_a, split_b]
GROUP BY corpus, split_a, split_b
