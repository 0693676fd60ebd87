-- Each LLM's results by prompt and grouping.
SELECT base_corpus AS corpus, llm, prompt, grouping, classes, n, sampled, coverage, metric, value
FROM store.long_scores
WHERE kind = 'llm'
