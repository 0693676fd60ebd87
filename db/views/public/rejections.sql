-- Translations and generated texts that were rejected, and why.
SELECT t.corpus, t.subject, t.rejection AS reason, t.text, a.text AS answer, a.model, t.run_id
FROM store.attempts AS t
JOIN store.answers AS a ON a.key = t.answer_key
WHERE t.rejection IS NOT NULL
