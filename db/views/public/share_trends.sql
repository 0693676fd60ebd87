-- The straight line through an emotion's corrected shares, over three or more periods.
SELECT corpus, detector, emotion, attribute, period, value AS slope, low, high, p_value, p_uncorrected
FROM store.measured
JOIN store.share_tests USING (measurement_id)
WHERE is_current AND value_a IS NULL
