-- The words and phrases that set apart the texts in which the detector found an emotion, within each group. No label corrects them.
SELECT corpus, detector, emotion, attribute, period, weight, value, rank, term, terms.texts, z, version, is_current
FROM store.measured
JOIN store.shares USING (measurement_id)
JOIN store.distinctive_terms AS terms USING (measurement_id, emotion, place)
WHERE is_shown
