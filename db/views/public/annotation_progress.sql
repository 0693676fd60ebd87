-- How far each annotator is with each batch of texts, on a sheet or on the annotation page.
SELECT
    corpus,
    draws.id AS batch,
    annotator,
    purpose,
    drawn.texts,
    CASE WHEN links.draw_id IS NULL THEN drawn.came_back ELSE page.labelled END AS labelled,
    CASE WHEN links.draw_id IS NOT NULL THEN page.skipped END AS skipped,
    page.seconds_per_text,
    page.last_active_at,
    CASE
        WHEN links.draw_id IS NULL THEN NULL
        WHEN is_revoked THEN 'revoked'
        WHEN token_digest IS NULL THEN 'not created'
        WHEN expires_at <= now() THEN 'expired'
        ELSE 'active'
    END AS link,
    CASE WHEN NOT is_revoked THEN expires_at END AS expires_at,
    sheet,
    drawn_at
FROM store.draws
LEFT JOIN store.links ON links.draw_id = draws.id
CROSS JOIN LATERAL (
    SELECT count(*) AS texts, count(*) FILTER (WHERE answered <> '{}') AS came_back
    FROM store.drawn_texts WHERE draw_id = draws.id
) AS drawn
CROSS JOIN LATERAL (
    SELECT
        count(*) FILTER (WHERE NOT is_undone AND skip_reason IS NULL) AS labelled,
        count(*) FILTER (WHERE NOT is_undone AND skip_reason IS NOT NULL) AS skipped,
        /* A median is not moved by the annotator's breaks. */
        percentile_cont(0.5) WITHIN GROUP (ORDER BY seconds) AS seconds_per_text,
        max(responded_at) AS last_active_at
    FROM (
        SELECT *, extract(epoch FROM responded_at - lag(responded_at) OVER (ORDER BY id)) AS seconds
        FROM store.responses WHERE draw_id = draws.id
    ) AS timed
) AS page
WHERE NOT is_replaced OR answered_at IS NOT NULL
