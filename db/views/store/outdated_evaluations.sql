-- For each name that has no current prediction for some texts, the earlier result that fills in: the
-- one published last, and one of a whole corpus before any sample.
WITH published AS (
    SELECT
        evaluations.id AS evaluation_id,
        corpus,
        detector,
        published_at,
        n + unlabelled = scored_texts AS is_whole,
        evaluations.id IN (SELECT evaluation_id FROM store.current_evaluations) AS is_current
    FROM store.evaluations
    JOIN store.corpus_versions AS versions ON versions.id = version_id
    WHERE evaluations.status = 'published'
),

chosen AS (
    SELECT DISTINCT ON (corpus, detector)
        *, max(evaluation_id) FILTER (WHERE is_current) OVER (PARTITION BY corpus, detector) AS current_id
    FROM published
    ORDER BY corpus, detector, is_whole DESC, is_current DESC, published_at DESC
)

SELECT evaluation_id, corpus, detector, current_id, corpora.version_id AS current_version_id
FROM chosen
JOIN store.corpora ON name = corpus
WHERE NOT is_current
