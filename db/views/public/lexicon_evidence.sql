-- The words behind each emotion, for the detectors that use a lexicon.
SELECT c.corpus, s.item_id, c.detector, found.emotion, word
FROM store.current_evaluations AS c
JOIN store.scored_items AS s USING (evaluation_id)
CROSS JOIN jsonb_each(s.evidence) AS found (emotion, words)
CROSS JOIN jsonb_array_elements_text(found.words) AS word
