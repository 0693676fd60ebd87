-- Every requested benchmark of a detector, with the reason if it is not on the leaderboard.
SELECT
    v.corpus,
    e.detector,
    e.status,
    e.reason,
    e.n,
    v.sampled,
    v.version,
    d.identity,
    d.spec,
    e.requested_at,
    e.run_id,
    e.id AS evaluation_id,
    e.unlabelled,
    e.terms
FROM store.evaluations AS e
JOIN store.evaluation_facts AS v ON v.evaluation_id = e.id
JOIN store.detectors AS d ON d.id = e.detector_id
