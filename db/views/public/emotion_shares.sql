-- How much of each emotion a corpus holds, overall and by group, as `measure` last found.
SELECT
    corpus,
    detector,
    emotion,
    attribute,
    value,
    texts,
    labelled,
    detected_share,
    share,
    low,
    high,
    period,
    starts_on,
    worth,
    unreached,
    random_labels,
    measured_at,
    version,
    is_current,
    terms,
    coalesce(share, earlier_share) AS last_share,
    coalesce(earlier_low, low) AS last_low,
    coalesce(earlier_high, high) AS last_high,
    CASE WHEN share IS NULL THEN earlier_version ELSE version END AS last_version,
    weight,
    within,
    place
FROM store.measured
JOIN store.shares USING (measurement_id)
LEFT JOIN LATERAL (
    SELECT old.share, old.low, old.high, versions.version
    FROM store.measurements
    JOIN store.evaluations ON evaluations.id = evaluation_id
    JOIN store.corpus_versions AS versions ON versions.id = evaluations.version_id
    JOIN store.shares AS old ON old.measurement_id = measurements.id
    WHERE shares.share IS NULL AND shares.labelled > 0 AND shares.unreached > 0
      AND measurements.id < measured.measurement_id AND old.share IS NOT NULL
      AND versions.corpus = measured.corpus AND old.emotion = shares.emotion
      AND (measurements.attribute, measurements.period, measurements.weight, measurements.random_labels, old.value)
          IS NOT DISTINCT FROM (measured.attribute, measured.period, measured.weight, measured.random_labels, shares.value)
    ORDER BY measurements.id DESC LIMIT 1
) AS earlier (earlier_share, earlier_low, earlier_high, earlier_version) ON true
WHERE is_shown
