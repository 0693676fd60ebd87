-- Each comparison of a corpus's new batch with the earlier ones. Its means are no shares of emotions.
SELECT
    versions.corpus,
    versions.version,
    evaluations.detector,
    feature,
    nullif(emotion, '') AS emotion,
    tests.texts,
    mean,
    earlier_mean,
    p_value AS p_uncorrected,
    direction <> 0 AS moved,
    is_new AS is_alert,
    sheets,
    checked_at,
    tests.run_id
FROM store.drift_tests AS tests
JOIN store.drift_batches AS batches ON batches.id = batch_id
JOIN store.corpus_versions AS versions ON versions.id = batches.version_id
JOIN store.evaluations ON evaluations.id = evaluation_id
