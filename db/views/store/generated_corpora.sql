-- The current corpora that a model wrote.
SELECT c.name AS corpus, v.source -> 'model' ->> 'model' AS generator, v.language, v.id AS version_id, v.emotions
FROM store.corpora AS c
JOIN store.corpus_versions AS v ON v.id = c.version_id
WHERE v.source ? 'synthesis'
