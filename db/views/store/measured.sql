-- Every measurement. The plain views show the latest of each kind, on the current corpus version.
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
    corpora.name IS NOT NULL AND measurements.id = max(measurements.id) OVER (
        PARTITION BY version_id, evaluations.detector, attribute, period
    ) AS is_current
FROM store.measurements
JOIN store.evaluations ON evaluations.id = evaluation_id
JOIN store.corpus_versions AS versions ON versions.id = version_id
LEFT JOIN store.corpora USING (version_id)
