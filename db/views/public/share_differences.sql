-- Whether an emotion's corrected share differs between two groups or periods.
SELECT
    corpus,
    detector,
    emotion,
    attribute,
    value_a,
    value_b,
    value AS difference,
    low,
    high,
    p_value,
    p_uncorrected,
    period,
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
WHERE is_shown AND kind = 'pair'
