-- How much of each emotion a corpus holds, overall and by group, as `measure` last found.
SELECT
    corpus,
    detector,
    emotion,
    attribute,
    value,
    texts,
    labelled,
    detected_share,
    share,
    low,
    high,
    period,
    starts_on,
    worth,
    unreached,
    random_labels,
    measured_at,
    version,
    is_current,
    terms
FROM store.measured
JOIN store.shares USING (measurement_id)
WHERE is_shown
