-- What several views say of an evaluation.
SELECT
    evaluations.id AS evaluation_id,
    versions.corpus,
    versions.version,
    versions.is_sample OR CASE
        WHEN versions.labelled_texts > 0 THEN n < versions.labelled_texts
        ELSE unlabelled < versions.scored_texts
    END AS sampled,
    versions.emotions <@ detectors.emotions AS names_all_emotions,
    ARRAY(
        SELECT emotion FROM unnest(versions.emotions) AS emotion
        WHERE emotion = ANY (detectors.emotions) ORDER BY emotion COLLATE "C"
    ) AS named_emotions,
    readable_texts::float8 / nullif(n, 0) AS coverage,
    coalesce((prompt_tokens * input_price + completion_tokens * output_price) / 1e6, dollars) AS dollars
FROM store.evaluations
JOIN store.corpus_versions AS versions ON versions.id = version_id
JOIN store.detectors ON detectors.id = detector_id
