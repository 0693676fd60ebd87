-- Each detector's current prediction for each scored text and each emotion that it can name.
SELECT c.corpus, s.item_id, c.detector, named.emotion, named.score, named.predicted, s.status, s.leaked,
       true AS is_current
FROM store.current_evaluations AS c
JOIN store.scored_items AS s USING (evaluation_id)
CROSS JOIN unnest(s.detector_emotions, s.scores, s.predicted) AS named (emotion, score, predicted)
