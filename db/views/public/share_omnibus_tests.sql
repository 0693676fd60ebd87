-- Whether an emotion's corrected share differs at all between the groups or periods of an attribute.
SELECT
    corpus,
    detector,
    emotion,
    attribute,
    period,
    value::int AS compared_groups,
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
    within
FROM store.measured
JOIN store.share_tests USING (measurement_id)
WHERE is_shown AND kind = 'omnibus'
