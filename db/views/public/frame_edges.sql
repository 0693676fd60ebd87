-- The links of each frame that passed the quartile and reshuffling filter.
SELECT
    f.corpus, f.word, f.attribute, f.value, frame_id,
    p.source, p.target, p.weight, p.expected_weight, p.synonym, p.valence
FROM store.current_frames AS f
JOIN store.frame_edges AS p USING (frame_id)
