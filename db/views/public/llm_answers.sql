-- The prompt and the raw answer behind each current prediction of an LLM, and behind those that
-- validation rejected.
WITH shown AS (
    SELECT DISTINCT ON (corpora.name, detector) corpora.name AS corpus, requests.*
    FROM store.requests
    JOIN store.corpora USING (version_id)
    WHERE is_latest AND status <> 'pending'
    ORDER BY corpora.name, detector, status = 'published' DESC, n DESC, unlabelled DESC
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
    answers.run_id
FROM shown
JOIN store.scored_items AS items ON items.evaluation_id = shown.id
CROSS JOIN LATERAL (SELECT * FROM store.answers WHERE key = items.answer_key LIMIT 1) AS answers
