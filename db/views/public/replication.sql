-- Our figures beside the published ones. `ours` is NULL for what has not been run.
WITH ours AS (
    SELECT corpus, detector, emotion, metrics.*, sampled
    FROM emotion_metrics
    CROSS JOIN LATERAL (
        VALUES ('accuracy', accuracy), ('precision', precision), ('recall', recall)
    ) AS metrics (metric, value)
    UNION ALL
    SELECT corpus, detector, '', metric, value, sampled
    FROM store.long_scores
)

SELECT
    p.reported_by,
    p.paper_table,
    corpus,
    detector,
    nullif(emotion, '') AS emotion,
    metric,
    p.value AS published,
    ours.value AS ours,
    ours.value - p.value AS difference,
    ours.value BETWEEN p.low AND p.high AS within_published_interval,
    ours.sampled
FROM store.published_results AS p
LEFT JOIN ours USING (corpus, detector, emotion, metric)
