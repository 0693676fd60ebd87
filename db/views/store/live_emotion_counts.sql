-- The four counts of each emotion, over annotated labels. A guessing detector gets expected counts.
WITH decisions AS (
    SELECT
        s.evaluation_id,
        shared.emotion,
        s.leaked,
        s.gold[shared.gold_index] AS present,
        CASE
            WHEN s.guesses THEN s.scores[shared.detector_index]::float8
            ELSE s.predicted[shared.detector_index]::int
        END AS yes
    FROM store.scored_items AS s
    JOIN store.shared_emotions AS shared USING (evaluation_id)
)

SELECT
    evaluation_id,
    emotion,
    leaked,
    coalesce(sum(yes) FILTER (WHERE present), 0) AS tp,
    coalesce(sum(yes) FILTER (WHERE NOT present), 0) AS fp,
    coalesce(sum(1 - yes) FILTER (WHERE present), 0) AS fn,
    coalesce(sum(1 - yes) FILTER (WHERE NOT present), 0) AS tn
FROM decisions
WHERE present IS NOT NULL
GROUP BY evaluation_id, emotion, leaked
