-- Paper B's second scenario: one prompt minus another, for the same LLM on the same texts.
SELECT corpus, llm, grouping, n, metric, a.prompt AS prompt_a, b.prompt AS prompt_b, a.value - b.value AS difference
FROM prompt_grid AS a
JOIN prompt_grid AS b USING (corpus, llm, grouping, n, metric)
WHERE a.prompt <> b.prompt
