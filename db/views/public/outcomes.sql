-- Each annotated label beside its prediction. Group it to count on any slice of a corpus.
SELECT
    current.corpus,
    items.item_id,
    current.detector,
    named.emotion,
    gold.present,
    named.predicted,
    named.score,
    CASE WHEN gold.present = named.predicted THEN 't' ELSE 'f' END
    || CASE WHEN named.predicted THEN 'p' ELSE 'n' END AS outcome,
    items.status,
    items.leaked
FROM store.current_evaluations AS current
JOIN store.scored_labels AS items USING (evaluation_id)
JOIN store.corpus_versions AS versions ON versions.id = current.version_id
CROSS JOIN unnest(items.detector_emotions, items.scores, items.predicted) AS named (emotion, score, predicted)
CROSS JOIN LATERAL (SELECT items.gold[array_position(versions.emotions, named.emotion)]) AS gold (present)
WHERE gold.present IS NOT NULL
