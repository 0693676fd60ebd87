-- Lengths, duplicates and conflicts of each corpus.
SELECT
    c.name AS corpus,
    v.texts,
    counted.min_words,
    counted.median_words,
    counted.max_words,
    counted.duplicates,
    counted.near_duplicates,
    counted.conflicting_texts,
    counted.shared_texts,
    v.nul_bytes_removed,
    v.groups,
    counted.largest_group
FROM store.corpora AS c
JOIN store.corpus_versions AS v ON v.id = c.version_id
CROSS JOIN jsonb_to_record(v.health) AS counted (
    min_words int,
    median_words int,
    max_words int,
    duplicates bigint,
    near_duplicates bigint,
    conflicting_texts bigint,
    shared_texts bigint,
    largest_group bigint
)
