-- How often a detector finds an emotion that the generator did not intend, or misses one it did.
SELECT
    corpus,
    g.generator,
    m.detector,
    m.emotion,
    m.fp / nullif(m.fp + m.tn, 0) AS false_positive_rate,
    m.fn / nullif(m.fn + m.tp, 0) AS false_negative_rate
FROM emotion_metrics AS m
JOIN store.generated_corpora AS g USING (corpus)
