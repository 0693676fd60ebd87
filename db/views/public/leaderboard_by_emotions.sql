-- For each set of emotions that a detector names, the scores on that set alone of
-- every detector that names it, baselines included.
SELECT
    corpus,
    named_emotions,
    standings.n,
    standings.detector,
    macro_f1,
    macro_f1_low,
    macro_f1_high,
    accuracy,
    evaluation_id
FROM store.subset_standings AS standings
JOIN store.corpora USING (version_id)
JOIN (SELECT evaluation_id, corpus FROM store.evaluation_facts) AS facts USING (evaluation_id)
WHERE (corpus, standings.n, named_emotions) IN (SELECT corpus, n, named_emotions FROM leaderboard)
ORDER BY corpus, standings.n DESC, cardinality(named_emotions) DESC, named_emotions, macro_f1 DESC, detector
