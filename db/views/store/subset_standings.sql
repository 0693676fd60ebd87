-- Each leaderboard's results on every set of emotions that one of its detectors names.
WITH by_set AS (
    SELECT
        evaluation_id,
        emotions AS named_emotions,
        max(value) FILTER (WHERE metric = 'macro_f1') AS macro_f1,
        max(low) FILTER (WHERE metric = 'macro_f1') AS macro_f1_low,
        max(high) FILTER (WHERE metric = 'macro_f1') AS macro_f1_high,
        max(value) FILTER (WHERE metric = 'accuracy') AS accuracy
    FROM store.subset_scores
    GROUP BY evaluation_id, emotions
)

SELECT
    by_set.*,
    members.version_id,
    members.n,
    members.detector,
    detectors.spec ->> 'kind' IN ('constant', 'prior') AS is_baseline
FROM by_set
JOIN store.board_members AS members USING (evaluation_id)
JOIN store.evaluations ON evaluations.id = evaluation_id
JOIN store.detectors ON detectors.id = evaluations.detector_id
