-- Every answer that `add-labels` has stored, also those that were corrected or whose text has left the corpus.
SELECT
    corpus,
    text,
    annotator,
    emotion,
    present,
    label_origin,
    is_review,
    is_current,
    is_decisive,
    is_detached,
    path AS sheet,
    added_at
FROM store.label_states
JOIN store.texts ON texts.id = text_id
WHERE NOT is_repeat
