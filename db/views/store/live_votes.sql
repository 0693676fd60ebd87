-- The added votes as they stand. A model's count only where no person has voted.
SELECT corpus, text_id, emotion, annotator, present, is_reviewed
FROM (
    SELECT
        corpus, text_id, emotion, annotator, present, is_review,
        label_origin <> 'model'
            OR bool_and(label_origin = 'model') FILTER (WHERE NOT is_review) OVER same_label AS counts,
        bool_or(is_review) OVER same_label AS is_reviewed
    FROM store.label_states
    WHERE is_current
    WINDOW same_label AS (PARTITION BY corpus, text_id, emotion)
) AS answers
WHERE counts AND NOT is_review
