-- Paper B's first scenario: the mean of the LLMs with the basic prompt, minus that of the
-- fine-tuned models, on the same texts.
SELECT
    corpus,
    n,
    metric,
    avg(value) FILTER (WHERE kind = 'llm') AS llm_mean,
    avg(value) FILTER (WHERE kind <> 'llm') AS fine_tuned_mean,
    avg(value) FILTER (WHERE kind = 'llm') - avg(value) FILTER (WHERE kind <> 'llm') AS difference
FROM store.long_scores
WHERE names_all_emotions AND (prompt = 'basic' OR kind IN ('fine-tuned', 'spacy-textcat'))
GROUP BY corpus, n, metric
HAVING bool_or(kind = 'llm') AND bool_or(kind <> 'llm')
