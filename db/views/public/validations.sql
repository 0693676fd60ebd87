-- The result of each Great Expectations check on a corpus, its labels or on a detector's predictions.
SELECT v.corpus, v.version, e.detector, c.expectation, c.success, c.observed, c.checked_at, c.run_id
FROM store.validations AS c
JOIN store.corpus_versions AS v ON v.id = c.version_id
LEFT JOIN store.evaluations AS e ON e.id = c.evaluation_id
