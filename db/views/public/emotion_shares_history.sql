-- The shares of every measurement, on every corpus version.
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
    run_id,
    weight,
    within
FROM store.measured
JOIN store.shares USING (measurement_id)
