-- What the prediction suite checks in each prediction.
SELECT
    detector_id,
    text_id,
    occurrence,
    status,
    scores,
    readable,
    cardinality(predicted) = cardinality(detectors.emotions)
        AND (NOT readable OR cardinality(scores) IS NOT DISTINCT FROM cardinality(predicted))
        AS right_width,
    -- NaN sorts above infinity.
    NOT readable OR ('infinity' > ALL (scores) AND '-infinity' < ALL (scores)) IS TRUE
        AS finite_scores,
    readable OR status IN ('unreadable', 'cut_off', 'too_long', 'refused', 'failed', 'missing')
        AS known_status,
    readable OR NOT true = ANY (predicted) AS empty_if_unreadable
FROM store.predictions
JOIN store.detectors ON detectors.id = detector_id
CROSS JOIN LATERAL (SELECT status IN ('ok', 'truncated', 'prose')) AS answer (readable)
