-- Each detector's current result on each corpus, best first.
-- A sample shows only until there is a larger run, and has no rank beside larger runs.
-- Compare scores only between rows with equal named_emotions. The view leaderboard_by_emotions
-- scores all detectors on each such set.
SELECT
    h.corpus,
    h.detector,
    h.n,
    h.sampled,
    CASE WHEN h.n = max(h.n) OVER same_corpus THEN h.rank END AS rank,
    CASE WHEN h.n = max(h.n) OVER same_corpus THEN h.tied_with_best END AS tied_with_best,
    h.macro_f1,
    h.macro_f1_low,
    h.macro_f1_high,
    h.accuracy,
    h.accuracy_low,
    h.accuracy_high,
    h.coverage,
    h.texts_per_second,
    h.tokens_per_text,
    h.dollars_per_1000_texts,
    h.leaked_texts,
    h.macro_f1_without_leaks,
    h.macro_precision,
    h.macro_recall,
    h.micro_f1,
    h.weighted_f1,
    h.emotions,
    h.names_all_emotions,
    h.label_origin,
    h.evaluation_id,
    h.groups,
    h.too_few,
    h.emotions_without_positives,
    h.emotions_with_too_few,
    h.named_emotions,
    h.baseline_macro_f1,
    h.exact_leaked_texts,
    h.prose_share,
    h.terms
FROM leaderboard_history AS h
JOIN store.current_evaluations USING (evaluation_id)
WINDOW same_corpus AS (PARTITION BY h.corpus)
ORDER BY h.corpus, h.n DESC, h.rank, h.names_all_emotions DESC, h.named_emotions,
    h.macro_f1 DESC NULLS LAST, h.detector
