-- The change in the level and in the slope of an emotion's corrected share at an event.
SELECT
    corpus,
    detector,
    emotion,
    attribute,
    period,
    event_on,
    split_part(kind, ' ', 1) AS change,
    value AS estimate,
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
WHERE is_shown AND event_on IS NOT NULL
