-- Every flow run, with its software, hardware and work.
SELECT
    r.id AS run_id,
    r.flow,
    CASE
        WHEN r.status = 'running' AND r.id NOT IN (SELECT id FROM store.live_runs) THEN 'crashed'
        ELSE r.status
    END AS status,
    r.error,
    r.started_at,
    extract(epoch FROM r.finished_at - r.started_at)::float8 AS seconds,
    (SELECT coalesce(sum(texts), 0) FROM store.batches WHERE run_id = r.id) AS texts_computed,
    llm.requests,
    llm.prompt_tokens,
    llm.completion_tokens,
    llm.dollars,
    r.parameters,
    r.packages,
    r.hardware
FROM store.runs AS r
CROSS JOIN LATERAL (
    SELECT
        count(*) AS requests,
        coalesce(sum(prompt_tokens), 0) AS prompt_tokens,
        coalesce(sum(completion_tokens), 0) AS completion_tokens,
        CASE WHEN count(dollars) = count(*) THEN sum(dollars) END AS dollars
    FROM store.answers
    WHERE run_id = r.id
) AS llm
