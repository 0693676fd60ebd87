-- Counts, metrics and 95% intervals for each emotion, for every published result.
SELECT
    corpus,
    (SELECT detector FROM store.evaluations WHERE id = evaluation_id) AS detector,
    emotion,
    tp,
    fp,
    fn,
    tn,
    of_accuracy.value AS accuracy,
    of_accuracy.low AS accuracy_low,
    of_accuracy.high AS accuracy_high,
    of_accuracy.mean AS accuracy_bootstrap_mean,
    of_precision.value AS precision,
    of_precision.low AS precision_low,
    of_precision.high AS precision_high,
    of_precision.mean AS precision_bootstrap_mean,
    of_recall.value AS recall,
    of_recall.low AS recall_low,
    of_recall.high AS recall_high,
    of_recall.mean AS recall_bootstrap_mean,
    of_f1.value AS f1,
    of_f1.low AS f1_low,
    of_f1.high AS f1_high,
    of_f1.mean AS f1_bootstrap_mean,
    sampled,
    version,
    evaluation_id,
    positive_groups,
    of_f1.low IS NULL AS too_few
FROM store.emotion_counts
JOIN store.evaluation_facts USING (evaluation_id)
JOIN (SELECT * FROM store.scores WHERE metric = 'accuracy') AS of_accuracy USING (evaluation_id, emotion)
LEFT JOIN (SELECT * FROM store.scores WHERE metric = 'precision') AS of_precision USING (evaluation_id, emotion)
LEFT JOIN (SELECT * FROM store.scores WHERE metric = 'recall') AS of_recall USING (evaluation_id, emotion)
LEFT JOIN (SELECT * FROM store.scores WHERE metric = 'f1') AS of_f1 USING (evaluation_id, emotion)
