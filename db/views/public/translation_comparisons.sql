-- Paired tests of one detector on two translations, over the texts that both hold.
SELECT
    a.corpus AS corpus_a,
    b.corpus AS corpus_b,
    a.detector,
    d.metric,
    d.n,
    d.difference,
    d.low,
    d.high,
    d.p_uncorrected
FROM store.item_differences AS d
JOIN store.current_evaluations AS a ON a.evaluation_id = d.evaluation_a
JOIN store.current_evaluations AS b ON b.evaluation_id = d.evaluation_b
WHERE a.corpus <> b.corpus
