-- Each trained model, or each fold's model under cross-validation.
SELECT
    v.corpus AS trained_on,
    v.version,
    d.spec ->> 'kind' AS kind,
    d.identity,
    t.part,
    t.texts,
    t.seconds,
    t.details,
    t.run_id,
    ARRAY(
        SELECT min(other.corpus) FROM store.corpus_versions AS other
        WHERE d.spec -> 'also_trained_on' ? other.training_hash GROUP BY other.training_hash ORDER BY 1
    ) AS also_trained_on
FROM store.trainings AS t
JOIN store.detectors AS d ON d.id = t.detector_id
JOIN store.corpus_versions AS v ON v.id = t.version_id
