-- The prompt and the raw answer behind each current prediction of an LLM, and behind those that
-- validation rejected. Answers that were stored without their endpoint's address stay, too.
WITH shown AS (
    SELECT DISTINCT ON (corpora.name, detector, detector_id) corpora.name AS corpus, requests.*
    FROM store.requests
    JOIN store.corpora USING (version_id)
    JOIN store.detectors ON detectors.id = detector_id
    /* Without the kind, it would read every prediction of every other detector, to find no answer. */
    WHERE spec ->> 'kind' = 'llm' AND status <> 'pending' AND (is_latest OR spec ->> 'runner' IN ('endpoint', 'vllm'))
    ORDER BY corpora.name, detector, detector_id, status = 'published' DESC, n DESC, unlabelled DESC
)

SELECT
    shown.corpus,
    items.item_id,
    shown.detector,
    items.status,
    answers.model,
    answers.prompt,
    answers.text AS answer,
    answers.reasoning,
    answers.finish_reason,
    answers.prompt_tokens,
    answers.completion_tokens,
    coalesce(
        (answers.prompt_tokens * input_price + answers.completion_tokens * output_price) / 1e6,
        CASE WHEN shown.dollars IS NOT NULL THEN answers.dollars END
    ) AS dollars,
    answers.nul_bytes_removed,
    answers.run_id,
    answers.server,
    shown.is_latest AS is_current
FROM shown
JOIN store.scored_items AS items ON items.evaluation_id = shown.id
CROSS JOIN LATERAL (SELECT * FROM store.answers WHERE key = items.answer_key LIMIT 1) AS answers
WHERE shown.is_latest OR answers.server IS NULL
