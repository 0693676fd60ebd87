-- The texts that are most like the others in which the detector found an emotion, within each group.
SELECT corpus, detector, emotion, attribute, period, weight, value, rank, item.item_id, item.text, version, is_current
FROM store.measured
JOIN store.shares USING (measurement_id)
JOIN store.typical_texts USING (measurement_id, emotion, place)
CROSS JOIN LATERAL (
    SELECT item_id, text FROM store.item_rows JOIN store.texts ON id = text_id
    WHERE item_key = typical_texts.item_key LIMIT 1
) AS item
WHERE is_shown
