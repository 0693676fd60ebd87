-- The notes and the skips on the annotation page, without those that were undone.
SELECT corpus, item_id, text, annotator, purpose, skip_reason, note, responded_at
FROM store.responses
JOIN store.draws ON draws.id = draw_id
JOIN store.drawn_texts USING (draw_id, text_id)
JOIN store.texts ON texts.id = text_id
WHERE NOT is_undone AND (skip_reason IS NOT NULL OR note IS NOT NULL)
