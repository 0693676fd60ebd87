-- The four counts of each emotion, over annotated labels. A guessing detector gets expected counts.
WITH patterns AS (
    SELECT
        evaluation_id, detector_id, version_id, leaked, gold, predicted,
        CASE WHEN guesses THEN scores END AS chances,
        count(*) AS texts
    FROM store.scored_items
    GROUP BY 1, 2, 3, 4, 5, 6, 7
),

decisions AS (
    SELECT
        p.*,
        shared.emotion,
        p.gold[shared.gold_index] AS present,
        coalesce(
            p.chances[shared.detector_index]::float8, p.predicted[shared.detector_index]::int
        ) AS yes
    FROM patterns AS p
    JOIN store.shared_emotions AS shared USING (evaluation_id)
)

SELECT
    evaluation_id,
    detector_id,
    version_id,
    emotion,
    leaked,
    coalesce(sum(texts * yes) FILTER (WHERE present), 0) AS tp,
    coalesce(sum(texts * yes) FILTER (WHERE NOT present), 0) AS fp,
    coalesce(sum(texts * (1 - yes)) FILTER (WHERE present), 0) AS fn,
    coalesce(sum(texts * (1 - yes)) FILTER (WHERE NOT present), 0) AS tn
FROM decisions
WHERE present IS NOT NULL
GROUP BY evaluation_id, detector_id, version_id, emotion, leaked
