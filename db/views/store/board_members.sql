-- A leaderboard is one set of texts. Each name on it is its latest requested, published evaluation.
SELECT DISTINCT ON (version_id, n, detector) id AS evaluation_id, version_id, n, detector
FROM store.evaluations
WHERE status = 'published'
ORDER BY version_id, n, detector, requested_at DESC
