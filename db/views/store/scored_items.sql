-- Each item of an evaluation, with its prediction as arrays.
-- Postgres plans at most eight tables and subqueries together, and this view has six. A view that
-- builds on it must have whatever selects the evaluations among its first eight, or it reads them all.
SELECT
    evaluations.id AS evaluation_id,
    evaluations.detector_id,
    evaluations.version_id,
    items.item_key,
    items.item_id,
    items.text_id,
    items.occurrence,
    items.duplicate_group,
    items.fold,
    items.sample_key,
    prediction.scores,
    prediction.predicted,
    prediction.status,
    prediction.evidence,
    prediction.answer_key,
    detectors.emotions AS detector_emotions,
    detectors.guesses,
    prediction.status IN ('ok', 'truncated', 'prose') AS readable,
    coalesce(
        (SELECT true FROM store.leaks WHERE (evaluation_id, text_id) = (evaluations.id, items.text_id)),
        CASE WHEN evaluations.declared_versions IS NOT NULL THEN false END
    ) AS leaked
FROM store.evaluations
JOIN store.detectors ON detectors.id = evaluations.detector_id
JOIN store.items ON items.version_id = evaluations.version_id
/* As a plain join, these conditions look to the planner as if they left one row of a corpus, and it
   would then compare every such row with every row of any view that this one is joined to. */
CROSS JOIN LATERAL (
    SELECT *
    FROM store.predictions
    WHERE (detector_id, text_id) = (evaluations.detector_id, items.text_id)
      AND occurrence = CASE WHEN detectors.per_item THEN items.occurrence ELSE 0 END
      AND items.scored
      AND items.sample_key <= CASE WHEN items.is_labelled THEN last_labelled_key ELSE last_unlabelled_key END
    LIMIT 1
) AS prediction
