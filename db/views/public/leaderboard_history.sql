-- Every published result: also earlier corpus versions, earlier detector specs and samples.
SELECT
    v.corpus,
    e.detector,
    e.n,
    e.n < v.scored_texts OR v.is_sample AS sampled,
    standings.rank,
    standings.tied_with_best,
    s.macro_f1,
    f1.low AS macro_f1_low,
    f1.high AS macro_f1_high,
    s.accuracy,
    accuracy.low AS accuracy_low,
    accuracy.high AS accuracy_high,
    e.readable_texts::float8 / e.n AS coverage,
    speeds.texts_per_second,
    e.tokens::float8 / e.n AS tokens_per_text,
    1000 * e.dollars / e.n AS dollars_per_1000_texts,
    e.leaked_texts,
    s.macro_f1_without_leaks,
    s.macro_precision,
    s.macro_recall,
    s.micro_f1,
    s.weighted_f1,
    s.emotions,
    s.names_all_emotions,
    v.label_origin,
    v.version,
    d.identity,
    e.published_at,
    e.run_id,
    e.id AS evaluation_id
FROM store.evaluations AS e
JOIN store.corpus_versions AS v ON v.id = e.version_id
JOIN store.detectors AS d ON d.id = e.detector_id
JOIN store.overall_scores AS s ON s.evaluation_id = e.id
JOIN store.intervals AS f1 ON f1.evaluation_id = e.id AND f1.metric = 'macro_f1'
JOIN store.intervals AS accuracy
    ON accuracy.evaluation_id = e.id AND accuracy.metric = 'accuracy' AND accuracy.emotion = ''
LEFT JOIN store.standings ON standings.evaluation_id = e.id
LEFT JOIN store.speeds ON speeds.evaluation_id = e.id
