-- Ranks and ties on each leaderboard, among the detectors that name all of its corpus's emotions.
WITH ranked AS (
    SELECT
        m.evaluation_id,
        rank() OVER (PARTITION BY m.version_id, m.n ORDER BY s.macro_f1 DESC) AS rank,
        first_value(m.evaluation_id) OVER (
            PARTITION BY m.version_id, m.n ORDER BY s.macro_f1 DESC, m.detector
        ) AS best
    FROM store.board_members AS m
    JOIN store.overall_scores AS s USING (evaluation_id)
    WHERE s.names_all_emotions
)

SELECT r.evaluation_id, r.rank, r.rank = 1 OR t.p_value >= 0.05 AS tied_with_best
FROM ranked AS r
LEFT JOIN store.paired_tests AS t
    ON t.evaluation_a = r.evaluation_id AND t.evaluation_b = r.best AND t.metric = 'macro_f1'
