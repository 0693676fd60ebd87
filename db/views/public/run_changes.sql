-- Each full result's macro-F1 against the one before it, for the same corpus and detector name.
SELECT
    now.corpus,
    now.detector,
    now.version,
    before.version AS previous_version,
    now.macro_f1,
    before.macro_f1 AS previous_macro_f1,
    c.difference,
    c.low,
    c.high,
    c.p_uncorrected,
    c.paired,
    c.difference < 0 AND c.p_uncorrected < 0.05 AS significant_drop,
    now.published_at,
    now.run_id,
    c.evaluation_id
FROM store.changes AS c
JOIN leaderboard_history AS now USING (evaluation_id)
JOIN leaderboard_history AS before ON before.evaluation_id = c.previous_id
