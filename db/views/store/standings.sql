-- Ranks and ties on each leaderboard, among the detectors that name all of its corpus's emotions
-- and have an answer for at least half of its texts. Labels without negatives rank nothing.
WITH ranked AS (
    SELECT
        evaluation_id,
        rank() OVER (PARTITION BY version_id, n ORDER BY value DESC) AS rank,
        first_value(evaluation_id) OVER (PARTITION BY version_id, n ORDER BY value DESC, detector) AS best
    FROM store.board_members
    JOIN store.evaluation_facts USING (evaluation_id)
    JOIN store.scores USING (evaluation_id)
    WHERE names_all_emotions AND coverage >= 0.5 AND metric = 'macro_f1'
      AND (sampled OR evaluation_id NOT IN (SELECT evaluation_id FROM store.emotion_counts WHERE fp + tn = 0))
)

SELECT evaluation_id, rank, rank = 1 OR p_value >= 0.05 AS tied_with_best
FROM ranked
LEFT JOIN store.paired_tests
    ON evaluation_a = evaluation_id AND evaluation_b = best AND metric = 'macro_f1'
