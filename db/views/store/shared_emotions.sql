-- The emotions that an evaluation's corpus and detector both name, and their places in the arrays.
SELECT
    e.id AS evaluation_id,
    named.emotion,
    named.place::int AS gold_index,
    array_position(d.emotions, named.emotion) AS detector_index,
    d.guesses
FROM store.evaluations AS e
JOIN store.corpus_versions AS v ON v.id = e.version_id
JOIN store.detectors AS d ON d.id = e.detector_id
CROSS JOIN unnest(v.emotions) WITH ORDINALITY AS named (emotion, place)
WHERE named.emotion = ANY (d.emotions)
