-- The wordings under which each emotion's deciding labels were added. Versions of a codebook that
-- say the same about an emotion are one wording. Labels without a codebook are one more.
SELECT
    labels.corpus,
    labels.emotion,
    array_remove(array_agg(DISTINCT version), NULL) AS versions,
    count(DISTINCT text_id) AS texts,
    count(*) OVER (PARTITION BY labels.corpus, labels.emotion) AS definitions,
    question,
    definition
FROM store.label_states AS labels
LEFT JOIN store.codebook_categories USING (codebook_id, emotion)
WHERE is_decisive
GROUP BY labels.corpus, labels.emotion, question, instructions, definition, examples
