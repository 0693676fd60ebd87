-- The evaluations behind the view predictions. Each name has its current one. If that leaves texts
-- out or there is none, it has the one published last, and one of a whole corpus before any sample.
WITH published AS (
    SELECT
        evaluations.*,
        corpus,
        n + unlabelled = scored_texts AS is_whole,
        evaluations.id IN (SELECT evaluation_id FROM store.current_evaluations) AS is_current
    FROM store.evaluations
    JOIN store.corpus_versions AS versions ON versions.id = version_id
    WHERE evaluations.status = 'published'
),

ranked AS (
    SELECT
        *,
        row_number() OVER (
            PARTITION BY corpus, detector ORDER BY is_whole DESC, is_current DESC, published_at DESC
        ) AS rank,
        coalesce(max(last_labelled_key) FILTER (WHERE is_current) OVER of_name, -1) AS current_labelled_key,
        coalesce(max(last_unlabelled_key) FILTER (WHERE is_current) OVER of_name, -1) AS current_unlabelled_key
    FROM published
    WINDOW of_name AS (PARTITION BY corpus, detector)
)

SELECT
    id AS evaluation_id,
    corpus,
    detector,
    detector_id,
    declared_versions,
    is_current,
    current_labelled_key,
    current_unlabelled_key
FROM ranked
WHERE is_current OR rank = 1
