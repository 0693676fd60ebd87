-- Each stored difference, in both directions.
SELECT evaluation_a, evaluation_b, metric, emotions, difference, low, high, p_uncorrected, p_value
FROM store.differences
UNION ALL
SELECT evaluation_b, evaluation_a, metric, emotions, 0 - difference, 0 - high, 0 - low, p_uncorrected, p_value
FROM store.differences
