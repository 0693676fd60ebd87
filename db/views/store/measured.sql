-- Every measurement. The plain views show one version of each breakdown: the current one if it was
-- measured there, else the one that was measured last. So a run replaces all outdated results of a
-- breakdown at once, whichever detectors gave them. Each weight has breakdowns of its own.
SELECT
    measurements.id AS measurement_id,
    versions.corpus,
    versions.version,
    versions.label_origin,
    evaluations.detector,
    attribute,
    period,
    random_labels,
    tests_in_run,
    looks,
    compared_new_texts,
    version_id,
    measurements.run_id,
    measured_at,
    corpora.name IS NOT NULL AND evaluations.is_latest
        AND measurements.id = max(measurements.id) OVER same_kind AS is_current,
    measurements.id = max(measurements.id) OVER same_kind
        AND version_id = first_value(version_id) OVER same_breakdown
        AND (corpora.name IS NOT NULL OR refresh_options IS NOT NULL) AS is_shown,
    refresh_options,
    evaluations.terms,
    hypotheses_in_run,
    weight
FROM store.measurements
JOIN store.requests AS evaluations ON evaluations.id = evaluation_id
JOIN store.corpus_versions AS versions ON versions.id = version_id
LEFT JOIN store.corpora USING (version_id)
WINDOW
    same_kind AS (PARTITION BY versions.corpus, attribute, period, weight, version_id, evaluations.detector),
    same_breakdown AS (
        PARTITION BY versions.corpus, attribute, period, weight ORDER BY corpora.name IS NULL, measurements.id DESC
    )
