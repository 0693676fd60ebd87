-- Each annotator's own rate of an emotion, beside the share that all of them give. Only where there are several.
SELECT
    corpus, detector, emotion, attribute, period, value, annotator, own.labelled, own.share,
    version, is_current, weight
FROM store.measured
JOIN store.shares USING (measurement_id)
JOIN store.annotator_shares AS own USING (measurement_id, emotion, place)
WHERE is_shown
