-- Counts, metrics and 95% intervals for each emotion, for every published result.
SELECT
    v.corpus,
    e.detector,
    s.emotion,
    s.tp,
    s.fp,
    s.fn,
    s.tn,
    s.accuracy,
    of_accuracy.low AS accuracy_low,
    of_accuracy.high AS accuracy_high,
    of_accuracy.mean AS accuracy_bootstrap_mean,
    s.precision,
    of_precision.low AS precision_low,
    of_precision.high AS precision_high,
    of_precision.mean AS precision_bootstrap_mean,
    s.recall,
    of_recall.low AS recall_low,
    of_recall.high AS recall_high,
    of_recall.mean AS recall_bootstrap_mean,
    s.f1,
    of_f1.low AS f1_low,
    of_f1.high AS f1_high,
    of_f1.mean AS f1_bootstrap_mean,
    e.n < v.scored_texts OR v.is_sample AS sampled,
    v.version,
    s.evaluation_id
FROM store.emotion_scores AS s
JOIN store.evaluations AS e ON e.id = s.evaluation_id
JOIN store.corpus_versions AS v ON v.id = e.version_id
JOIN store.intervals AS of_accuracy
    ON (of_accuracy.evaluation_id, of_accuracy.emotion, of_accuracy.metric) = (e.id, s.emotion, 'accuracy')
JOIN store.intervals AS of_precision
    ON (of_precision.evaluation_id, of_precision.emotion, of_precision.metric) = (e.id, s.emotion, 'precision')
JOIN store.intervals AS of_recall
    ON (of_recall.evaluation_id, of_recall.emotion, of_recall.metric) = (e.id, s.emotion, 'recall')
JOIN store.intervals AS of_f1
    ON (of_f1.evaluation_id, of_f1.emotion, of_f1.metric) = (e.id, s.emotion, 'f1')
WHERE s.with_leaks
