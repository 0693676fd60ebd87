-- Each detector's prediction for each scored text and each emotion that it can name. After a corpus
-- changes, its unchanged texts keep their last published predictions, with is_current false.
SELECT
    shown.corpus,
    items.item_id,
    shown.detector,
    named.emotion,
    named.score,
    named.predicted,
    prediction.status,
    coalesce(
        (SELECT true FROM store.leaks WHERE (evaluation_id, text_id) = (shown.evaluation_id, items.text_id)),
        CASE WHEN shown.declared_versions IS NOT NULL THEN false END
    ) AS leaked,
    shown.is_current
FROM store.shown_evaluations AS shown
JOIN store.detectors ON detectors.id = shown.detector_id
JOIN store.items ON items.version_id = shown.current_version_id
/* It is lateral for the same reason as in store.scored_items. */
CROSS JOIN LATERAL (
    SELECT *
    FROM store.predictions
    WHERE (detector_id, text_id) = (shown.detector_id, items.text_id)
      AND occurrence = CASE WHEN detectors.per_item THEN items.occurrence ELSE 0 END
      AND items.scored
      /* An item gets the current evaluation if that covers it, and else the earlier one. */
      AND shown.is_current = (
          items.sample_key <= CASE WHEN items.is_labelled THEN current_labelled_key ELSE current_unlabelled_key END
      )
      /* A prediction that the earlier one did not publish has yet to be validated. */
      AND (shown.is_current OR (
          SELECT true FROM store.scored_items AS earlier
          WHERE (earlier.evaluation_id, earlier.text_id) = (shown.evaluation_id, items.text_id) LIMIT 1
      ))
    LIMIT 1
) AS prediction
CROSS JOIN unnest(detectors.emotions, prediction.scores, prediction.predicted) AS named (emotion, score, predicted)
