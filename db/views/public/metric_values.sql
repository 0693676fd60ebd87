-- Every metric of each current result with its 95% interval: for each emotion, and over all (NULL).
SELECT corpus, detector, nullif(emotion, '') AS emotion, metric, value, low, high, mean AS bootstrap_mean
FROM store.current_evaluations
JOIN store.scores USING (evaluation_id)
