-- The predictions of every evaluation, also unfinished and rejected ones.
SELECT
    v.corpus,
    s.item_id,
    e.detector,
    named.emotion,
    named.score,
    named.predicted,
    s.status,
    v.version,
    s.evaluation_id
FROM store.scored_items AS s
JOIN store.evaluations AS e ON e.id = s.evaluation_id
JOIN store.corpus_versions AS v ON v.id = s.version_id
CROSS JOIN unnest(s.detector_emotions, s.scores, s.predicted) AS named (emotion, score, predicted)
