-- A leaderboard is one set of labelled texts, with the published result of each name's latest detector.
SELECT DISTINCT ON (version_id, n, detector) id AS evaluation_id, version_id, n, detector, unlabelled
FROM store.requests
WHERE is_latest AND status = 'published'
ORDER BY version_id, n, detector, unlabelled DESC
