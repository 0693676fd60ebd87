-- Each item of an evaluation, with its labels and its prediction as arrays.
SELECT
    e.id AS evaluation_id,
    e.detector_id,
    i.version_id,
    i.item_id,
    i.text_id,
    i.draw,
    i.gold,
    p.scores,
    p.predicted,
    p.status,
    p.evidence,
    p.answer_key,
    d.emotions AS detector_emotions,
    d.guesses,
    p.status IN ('ok', 'truncated') AS readable,
    CASE WHEN d.spec ->> 'training' = 'held-out' THEN EXISTS (
        SELECT FROM store.training_texts AS t
        WHERE t.detector_id = d.id AND t.text_id IN (i.text_id, i.origin_text_id)
    ) ELSE false END AS leaked,
    (
        SELECT named.emotion
        FROM unnest(d.emotions, p.scores, p.predicted) AS named (emotion, score, predicted)
        WHERE named.predicted AND named.emotion = ANY (v.emotions)
        ORDER BY named.score DESC, array_position(v.emotions, named.emotion)
        LIMIT 1
    ) AS top_choice,
    v.emotions[array_position(i.gold, true)] AS gold_choice
FROM store.evaluations AS e
JOIN store.corpus_versions AS v ON v.id = e.version_id
JOIN store.detectors AS d ON d.id = e.detector_id
JOIN store.items AS i ON i.version_id = e.version_id AND i.draw <= e.n
JOIN store.predictions AS p
    ON p.detector_id = e.detector_id
    AND p.text_id = i.text_id
    AND p.occurrence = CASE WHEN d.per_item THEN i.occurrence ELSE 0 END
