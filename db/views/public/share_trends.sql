-- The straight line through an emotion's corrected shares, over three or more periods. A test needs six.
SELECT
    corpus,
    detector,
    emotion,
    attribute,
    period,
    value AS slope,
    low,
    high,
    p_value,
    p_uncorrected,
    controls,
    untested_because,
    tests_in_run,
    looks,
    version,
    is_current,
    is_exploratory,
    hypotheses_in_run,
    weight,
    within,
    unadjusted,
    unadjusted_low,
    unadjusted_high
FROM store.measured
JOIN store.share_tests USING (measurement_id)
WHERE is_shown AND kind = 'trend'
