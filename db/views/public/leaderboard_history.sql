-- Every published result: also earlier corpus versions, earlier detector specs and samples.
WITH overall AS (
    SELECT
        evaluation_id,
        max(value) FILTER (WHERE metric = 'macro_f1') AS macro_f1,
        max(low) FILTER (WHERE metric = 'macro_f1') AS macro_f1_low,
        max(high) FILTER (WHERE metric = 'macro_f1') AS macro_f1_high,
        max(value) FILTER (WHERE metric = 'accuracy') AS accuracy,
        max(low) FILTER (WHERE metric = 'accuracy') AS accuracy_low,
        max(high) FILTER (WHERE metric = 'accuracy') AS accuracy_high,
        max(value) FILTER (WHERE metric = 'macro_precision') AS macro_precision,
        max(value) FILTER (WHERE metric = 'macro_recall') AS macro_recall,
        max(value) FILTER (WHERE metric = 'micro_f1') AS micro_f1,
        max(value) FILTER (WHERE metric = 'weighted_f1') AS weighted_f1
    FROM store.scores
    WHERE emotion = ''
    GROUP BY evaluation_id
),

covered AS (
    SELECT
        evaluation_id,
        array_agg(emotion ORDER BY emotion) FILTER (WHERE value IS NOT NULL) AS averaged,
        array_agg(emotion ORDER BY emotion) FILTER (WHERE value IS NULL) AS without_positives,
        array_agg(emotion ORDER BY emotion) FILTER (WHERE value IS NOT NULL AND low IS NULL) AS too_few
    FROM store.emotion_counts
    LEFT JOIN (SELECT * FROM store.scores WHERE metric = 'f1') AS f1 USING (evaluation_id, emotion)
    GROUP BY evaluation_id
),

baselines AS (
    SELECT version_id, n, named_emotions, max(macro_f1) AS baseline_macro_f1
    FROM store.subset_standings
    WHERE is_baseline
    GROUP BY version_id, n, named_emotions
)

SELECT
    facts.corpus,
    detector,
    n,
    sampled,
    rank,
    tied_with_best,
    macro_f1,
    macro_f1_low,
    macro_f1_high,
    accuracy,
    accuracy_low,
    accuracy_high,
    coverage,
    texts_per_second,
    (prompt_tokens + completion_tokens)::float8 / (n + unlabelled) AS tokens_per_text,
    1000 * facts.dollars / (n + unlabelled) AS dollars_per_1000_texts,
    leaked_texts,
    macro_f1_without_leaks,
    macro_precision,
    macro_recall,
    micro_f1,
    weighted_f1,
    coalesce(covered.averaged, '{}') AS emotions,
    names_all_emotions,
    (SELECT label_origin FROM store.corpus_versions WHERE id = version_id) AS label_origin,
    version,
    (SELECT identity FROM store.detectors WHERE id = detector_id) AS identity,
    published_at,
    run_id,
    evaluation_id,
    groups,
    macro_f1_low IS NULL AS too_few,
    coalesce(covered.without_positives, '{}') AS emotions_without_positives,
    coalesce(covered.too_few, '{}') AS emotions_with_too_few,
    named_emotions,
    baseline_macro_f1,
    exact_leaked_texts,
    CASE WHEN prompt_tokens IS NOT NULL THEN prose_texts::float8 / nullif(n, 0) END AS prose_share,
    terms
FROM store.evaluations
JOIN store.evaluation_facts AS facts ON evaluation_id = id
JOIN overall USING (evaluation_id)
JOIN covered USING (evaluation_id)
LEFT JOIN store.standings USING (evaluation_id)
LEFT JOIN store.speeds USING (evaluation_id)
LEFT JOIN baselines USING (version_id, n, named_emotions)
