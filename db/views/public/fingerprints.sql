-- For each generated, model-labelled corpus and detector: intended against detected emotions.
SELECT
    g.corpus,
    g.generator,
    c.detector,
    g.emotions[array_position(s.gold, true)] AS intended,
    named.emotion AS detected,
    count(*) AS texts,
    avg(CASE WHEN s.guesses THEN named.score ELSE named.predicted::int END)::float8 AS share
FROM store.generated_corpora AS g
JOIN store.current_evaluations AS c USING (corpus, version_id)
JOIN store.scored_labels AS s USING (evaluation_id)
CROSS JOIN unnest(s.detector_emotions, s.scores, s.predicted) AS named (emotion, score, predicted)
GROUP BY g.corpus, g.generator, c.detector, intended, named.emotion
