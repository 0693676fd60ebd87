-- The words of each frame.
SELECT
    f.corpus, f.word, f.attribute, f.value, frame_id,
    p.word AS node, p.valence, p.strength
FROM store.current_frames AS f
JOIN store.frame_nodes AS p USING (frame_id)
