-- The prompt and the raw answer behind each current prediction of an LLM.
SELECT
    c.corpus,
    s.item_id,
    c.detector,
    s.status,
    a.model,
    a.prompt,
    a.text AS answer,
    a.reasoning,
    a.finish_reason,
    a.prompt_tokens,
    a.completion_tokens,
    a.dollars,
    a.nul_bytes_removed,
    a.run_id
FROM store.current_evaluations AS c
JOIN store.scored_items AS s USING (evaluation_id, version_id)
JOIN store.answers AS a ON a.key = s.answer_key
