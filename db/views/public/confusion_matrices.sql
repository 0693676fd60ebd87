-- For single-label corpora: how many texts of each gold label got each top choice.
SELECT c.corpus, c.detector, m.gold, nullif(m.predicted, '') AS predicted, m.texts
FROM store.confusion_counts AS m
JOIN store.current_evaluations AS c USING (evaluation_id)
