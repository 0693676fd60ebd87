-- Lengths, duplicates and conflicts of each corpus.
SELECT
    c.name AS corpus,
    v.texts,
    counted.min_words,
    counted.median_words,
    counted.max_words,
    counted.duplicates,
    counted.near_duplicates,
    repeated.conflicting_texts,
    repeated.shared_texts,
    v.nul_bytes_removed,
    v.groups,
    (
        SELECT count(*) FROM store.items WHERE version_id = v.id GROUP BY text_group ORDER BY 1 DESC LIMIT 1
    ) AS largest_group
FROM store.corpora AS c
JOIN store.corpus_versions AS v ON v.id = c.version_id
CROSS JOIN LATERAL (
    SELECT
        min(words) AS min_words,
        percentile_disc(0.5) WITHIN GROUP (ORDER BY words) AS median_words,
        max(words) AS max_words,
        count(*) FILTER (WHERE occurrence > 0) AS duplicates,
        count(*) FILTER (WHERE occurrence = 0 AND duplicate_group <> position) AS near_duplicates
    FROM store.items
    WHERE version_id = v.id
) AS counted
CROSS JOIN LATERAL (
    SELECT
        count(*) FILTER (WHERE conflicting) AS conflicting_texts,
        count(*) FILTER (WHERE cardinality(splits) > 1) AS shared_texts
    FROM duplicate_texts
    WHERE corpus = c.name
) AS repeated
