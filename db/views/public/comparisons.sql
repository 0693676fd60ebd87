-- Paired permutation tests between detectors scored on the same texts. Each pair appears in both orders.
SELECT
    a.corpus,
    a.detector AS detector_a,
    b.detector AS detector_b,
    t.metric,
    t.difference,
    t.low,
    t.high,
    t.p_value,
    t.p_uncorrected,
    t.emotions,
    a.n,
    (SELECT groups FROM store.evaluations WHERE id = a.evaluation_id) AS groups
FROM store.paired_tests AS t
JOIN store.current_evaluations AS a ON a.evaluation_id = t.evaluation_a
JOIN store.current_evaluations AS b ON b.evaluation_id = t.evaluation_b
