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
    t.run_id
FROM store.trainings AS t
JOIN store.detectors AS d ON d.id = t.detector_id
JOIN store.corpus_versions AS v ON v.id = t.version_id
