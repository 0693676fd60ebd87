-- A detector's macro-F1 on a generated corpus minus that on a human-labelled one in the same
-- language, on the emotions that both have.
SELECT
    g.corpus,
    g.generator,
    generated.detector,
    human.corpus AS human_corpus,
    array_agg(generated.emotion ORDER BY generated.emotion) AS emotions,
    avg(generated.f1 - human.f1) AS difference
FROM store.generated_corpora AS g
JOIN emotion_metrics AS generated USING (corpus)
JOIN corpora AS c ON c.label_origin = 'human' AND c.language = g.language
JOIN emotion_metrics AS human
    ON (human.corpus, human.detector, human.emotion) = (c.corpus, generated.detector, generated.emotion)
WHERE generated.f1 IS NOT NULL AND human.f1 IS NOT NULL
GROUP BY g.corpus, g.generator, generated.detector, human.corpus
