-- Each annotated label beside its prediction. Group it to count on any slice of a corpus.
SELECT
    corpus,
    item_id,
    p.detector,
    emotion,
    g.present,
    p.predicted,
    p.score,
    CASE WHEN g.present = p.predicted THEN 't' ELSE 'f' END
    || CASE WHEN p.predicted THEN 'p' ELSE 'n' END AS outcome,
    p.status,
    p.leaked
FROM predictions AS p
JOIN gold_labels AS g USING (corpus, item_id, emotion)
