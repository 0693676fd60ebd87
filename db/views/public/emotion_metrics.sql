-- Counts, metrics and 95% intervals for each emotion that the corpus and the detector both name.
SELECT h.*
FROM emotion_metrics_history AS h
JOIN store.current_evaluations USING (evaluation_id)
