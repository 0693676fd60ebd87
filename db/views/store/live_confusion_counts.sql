-- Gold label against top choice, over the texts whose gold label the detector can name.
WITH choices AS (
    SELECT
        evaluation_id, detector_id, version_id, gold_choice,
        coalesce(top_choice, '') AS choice, 1::float8 AS share
    FROM store.scored_items
    WHERE NOT guesses AND gold_choice = ANY (detector_emotions)
    UNION ALL
    SELECT evaluation_id, detector_id, version_id, gold_choice, guess.emotion, guess.chance
    FROM store.scored_items
    CROSS JOIN unnest(detector_emotions, scores) AS guess (emotion, chance)
    WHERE guesses AND gold_choice = ANY (detector_emotions)
)

SELECT
    evaluation_id, detector_id, version_id,
    gold_choice AS gold, choice AS predicted, sum(share) AS texts
FROM choices
GROUP BY evaluation_id, detector_id, version_id, gold_choice, choice
