-- The predictions of every evaluation, also unfinished and rejected ones.
SELECT
    e.corpus,
    s.item_id,
    e.detector,
    named.emotion,
    named.score,
    named.predicted,
    s.status,
    e.version,
    s.evaluation_id
FROM (
    /* With DISTINCT, this counts as one table. store.scored_items says why that matters. */
    SELECT DISTINCT evaluations.id AS evaluation_id, detector, corpus, version
    FROM store.evaluations JOIN store.corpus_versions ON corpus_versions.id = version_id
) AS e
JOIN store.scored_items AS s USING (evaluation_id)
CROSS JOIN unnest(s.detector_emotions, s.scores, s.predicted) AS named (emotion, score, predicted)
