-- Every requested benchmark of a detector, with the reason if it is not on the leaderboard.
SELECT
    v.corpus,
    e.detector,
    e.status,
    e.reason,
    e.n,
    e.n < v.scored_texts OR v.is_sample AS sampled,
    v.version,
    d.identity,
    d.spec,
    e.requested_at,
    e.run_id,
    e.id AS evaluation_id
FROM store.evaluations AS e
JOIN store.corpus_versions AS v ON v.id = e.version_id
JOIN store.detectors AS d ON d.id = e.detector_id
