-- The evaluations behind the view predictions. Each name has its current one. If that leaves texts
-- out or there is none, it has the published one that ran last, and one of a whole corpus before any sample.
WITH current AS (
    SELECT evaluation_id, corpus, evaluations.detector, last_labelled_key, last_unlabelled_key
    FROM store.current_evaluations
    JOIN store.evaluations ON evaluations.id = evaluation_id
),

fallback AS (
    SELECT DISTINCT ON (corpus, detector) evaluations.id AS evaluation_id, corpus, detector
    FROM store.evaluations
    JOIN store.corpus_versions AS versions ON versions.id = version_id
    WHERE evaluations.status = 'published'
    ORDER BY
        corpus,
        detector,
        n + unlabelled = scored_texts DESC,
        evaluations.id IN (SELECT evaluation_id FROM current) DESC,
        requested_at DESC
),

/* Unless it is materialized, the planner may compute it again for every text. */
shown AS MATERIALIZED (
    SELECT
        chosen.*,
        corpora.version_id AS current_version_id,
        detector_id,
        declared_versions,
        chosen.evaluation_id IS NOT DISTINCT FROM current.evaluation_id AS is_current,
        coalesce(current.last_labelled_key, -1) AS current_labelled_key,
        coalesce(current.last_unlabelled_key, -1) AS current_unlabelled_key
    FROM (SELECT evaluation_id, corpus, detector FROM current UNION TABLE fallback) AS chosen
    LEFT JOIN current USING (corpus, detector)
    JOIN store.evaluations ON evaluations.id = chosen.evaluation_id
    JOIN store.corpora ON corpora.name = chosen.corpus
)

TABLE shown
