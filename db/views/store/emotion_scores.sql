-- Point metrics for each emotion, with and without leaked texts. Undefined ratios are 0.
WITH counts AS (
    SELECT evaluation_id, emotion, with_leaks, sum(tp) AS tp, sum(fp) AS fp, sum(fn) AS fn, sum(tn) AS tn
    FROM store.emotion_counts
    CROSS JOIN (VALUES (true), (false)) AS scopes (with_leaks)
    WHERE with_leaks OR NOT leaked
    GROUP BY evaluation_id, emotion, with_leaks
)

SELECT
    *,
    (tp + tn) / (tp + fp + fn + tn) AS accuracy,
    coalesce(tp / nullif(tp + fp, 0), 0) AS precision,
    coalesce(tp / nullif(tp + fn, 0), 0) AS recall,
    coalesce(2 * tp / nullif(2 * tp + fp + fn, 0), 0) AS f1
FROM counts
