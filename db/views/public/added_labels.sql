-- Every answer from a sheet or the annotation page, also those that were corrected or whose text has left the corpus.
SELECT
    label_states.corpus,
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
    added_at,
    codebooks.version AS codebook_version
FROM store.label_states
JOIN store.texts ON texts.id = text_id
LEFT JOIN store.codebooks ON codebooks.id = codebook_id
WHERE NOT is_repeat
