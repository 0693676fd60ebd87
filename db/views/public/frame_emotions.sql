-- The emotion profile of each frame, and of all words in its group's texts.
SELECT
    f.corpus, f.word, f.attribute, f.value, frame_id,
    p.scope, p.emotion, p.words, p.z
FROM store.current_frames AS f
JOIN store.frame_emotions AS p USING (frame_id)
