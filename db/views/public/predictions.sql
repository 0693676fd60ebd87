-- Each detector's prediction for each scored text and each emotion that it can name. After a corpus
-- changes, its unchanged texts keep their last published predictions, with is_current false.
SELECT
    c.corpus, s.item_id, c.detector, named.emotion, named.score, named.predicted, s.status, s.leaked,
    true AS is_current
FROM store.current_evaluations AS c
JOIN store.scored_items AS s USING (evaluation_id)
CROSS JOIN unnest(s.detector_emotions, s.scores, s.predicted) AS named (emotion, score, predicted)

UNION ALL

SELECT
    outdated.corpus, items.item_id, outdated.detector, named.emotion, named.score, named.predicted,
    earlier.status, earlier.leaked, false
FROM store.outdated_evaluations AS outdated
JOIN store.items ON items.version_id = outdated.current_version_id
CROSS JOIN LATERAL (
    SELECT * FROM store.scored_items
    WHERE evaluation_id = outdated.evaluation_id AND text_id = items.text_id AND items.scored
      AND (NOT per_item OR occurrence = items.occurrence)
      AND (outdated.current_id IS NULL OR (
          SELECT true FROM store.scored_items AS own
          WHERE (own.evaluation_id, own.item_key) = (outdated.current_id, items.item_key)
      ) IS NULL)
    LIMIT 1
) AS earlier
CROSS JOIN unnest(earlier.detector_emotions, earlier.scores, earlier.predicted) AS named (emotion, score, predicted)
