-- The leaderboard with a row for each of paper B's four metrics.
SELECT
    g.base_corpus,
    g.grouping,
    g.classes,
    l.corpus,
    l.detector,
    regexp_replace(l.detector, ',prompt=[a-z-]+', '') AS llm,
    d.spec ->> 'kind' AS kind,
    d.spec -> 'resources' ->> 'prompt' AS prompt,
    l.n,
    l.sampled,
    l.coverage,
    l.names_all_emotions,
    metrics.metric,
    metrics.value
FROM leaderboard AS l
JOIN store.corpus_groupings AS g USING (corpus)
JOIN store.evaluations AS e ON e.id = l.evaluation_id
JOIN store.detectors AS d ON d.id = e.detector_id
CROSS JOIN LATERAL (
    VALUES
        ('accuracy', l.accuracy),
        ('macro_precision', l.macro_precision),
        ('macro_recall', l.macro_recall),
        ('macro_f1', l.macro_f1)
) AS metrics (metric, value)
