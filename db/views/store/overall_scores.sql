-- Averages over emotions, for each published evaluation that has labels to be scored on.
WITH averages AS (
    SELECT
        evaluation_id,
        with_leaks,
        array_agg(emotion ORDER BY emotion) AS emotions,
        avg(accuracy) AS mean_accuracy,
        avg(f1 ORDER BY emotion) AS macro_f1,
        avg(precision) AS macro_precision,
        avg(recall) AS macro_recall,
        coalesce(2 * sum(tp) / nullif(sum(2 * tp + fp + fn), 0), 0) AS micro_f1,
        coalesce(sum(f1 * (tp + fn)) / nullif(sum(tp + fn), 0), 0) AS weighted_f1
    FROM store.emotion_scores
    GROUP BY evaluation_id, with_leaks
),

top_1 AS (
    SELECT evaluation_id, sum(texts * (gold = predicted)::int) / sum(texts) AS accuracy
    FROM store.confusion_counts
    GROUP BY evaluation_id
)

SELECT
    a.evaluation_id,
    a.emotions,
    CASE WHEN v.single_label THEN top_1.accuracy ELSE a.mean_accuracy END AS accuracy,
    a.macro_f1,
    a.macro_precision,
    a.macro_recall,
    a.micro_f1,
    a.weighted_f1,
    clean.macro_f1 AS macro_f1_without_leaks,
    v.emotions <@ d.emotions AS names_all_emotions
FROM averages AS a
JOIN store.evaluations AS e ON e.id = a.evaluation_id
JOIN store.corpus_versions AS v ON v.id = e.version_id
JOIN store.detectors AS d ON d.id = e.detector_id
LEFT JOIN averages AS clean ON clean.evaluation_id = a.evaluation_id AND NOT clean.with_leaks
LEFT JOIN top_1 ON top_1.evaluation_id = a.evaluation_id
WHERE a.with_leaks
