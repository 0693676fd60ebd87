-- The added votes as they stand, on the texts that their corpus still has. A model's count only
-- where no person has voted. `review` is the answer that overrules them, or NULL.
SELECT corpus, text_id, emotion, annotator, present, review
FROM (
    SELECT
        corpus, text_id, emotion, annotator, present, is_review,
        label_origin <> 'model'
            OR bool_and(label_origin = 'model') FILTER (WHERE NOT is_review) OVER same_label AS counts,
        bool_or(present) FILTER (WHERE is_review AND is_decisive) OVER same_label AS review,
        /* This looks a text up once, where `is_detached` would for each of its answers. */
        bool_or(CASE WHEN answer_number = 1 THEN (
            SELECT true FROM store.corpora JOIN store.items USING (version_id)
            WHERE name = numbered.corpus AND items.text_id = numbered.text_id LIMIT 1
        ) END) OVER (PARTITION BY corpus, text_id) AS is_attached
    FROM (
        SELECT *, row_number() OVER (PARTITION BY corpus, text_id) AS answer_number
        FROM store.label_states WHERE is_current
    ) AS numbered
    WINDOW same_label AS (PARTITION BY corpus, text_id, emotion)
) AS answers
WHERE counts AND is_attached AND NOT is_review
