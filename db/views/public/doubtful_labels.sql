-- Gold labels that a detector contradicts without having learned from them, for a second look.
SELECT
    evaluation.corpus,
    evaluation.detector,
    item.item_id,
    named.emotion,
    label.present,
    named.score,
    abs(label.present::int - least(greatest(named.score, 0), 1)) AS doubt,
    texts.text
FROM store.current_evaluations AS evaluation
JOIN store.scored_labels AS item USING (evaluation_id)
JOIN store.corpus_versions AS versions ON versions.id = evaluation.version_id
JOIN store.texts ON texts.id = item.text_id
CROSS JOIN unnest(item.detector_emotions, item.scores, item.predicted) AS named (emotion, score, predicted)
CROSS JOIN LATERAL (SELECT item.gold[array_position(versions.emotions, named.emotion)]) AS label (present)
WHERE item.readable AND item.leaked IS NOT TRUE AND label.present <> named.predicted
  AND evaluation.detector NOT IN ('prior', 'always-absent', 'always-present')
