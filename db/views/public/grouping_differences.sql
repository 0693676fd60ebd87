-- Paper B's third scenario: a coarser grouping minus a finer one, for the same LLM and prompt.
SELECT
    corpus,
    llm,
    prompt,
    metric,
    coarse.grouping AS coarser,
    fine.grouping AS finer,
    coarse.value - fine.value AS difference,
    coarse.sampled OR fine.sampled AS sampled
FROM prompt_grid AS coarse
JOIN prompt_grid AS fine USING (corpus, llm, prompt, metric)
WHERE coarse.classes < fine.classes
