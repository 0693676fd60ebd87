-- The coefficients of each regression that `measure --control` fitted: of the groups, and of the controls.
SELECT
    corpus,
    detector,
    emotion,
    attribute,
    period,
    weight,
    term,
    category,
    reference,
    is_control,
    value AS estimate,
    low,
    high,
    p_uncorrected,
    untested_because,
    place,
    version,
    is_current
FROM store.measured
JOIN store.share_coefficients USING (measurement_id)
WHERE is_shown
