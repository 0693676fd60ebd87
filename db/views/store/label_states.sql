-- Every answer on every sheet, with whether it still counts and whether it decides the label.
WITH answers AS (
    SELECT
        labels.*,
        sheets.path,
        sheets.label_origin,
        sheets.is_review,
        sheets.is_withdrawn,
        sheets.added_at,
        NOT is_repeat AND NOT is_withdrawn
        AND sheet_id = max(sheet_id) FILTER (WHERE NOT is_repeat AND NOT is_withdrawn) OVER (
            PARTITION BY labels.corpus, text_id, emotion, annotator, is_review
        ) AS is_current
    FROM store.labels
    JOIN store.sheets ON sheets.id = sheet_id
    /* A transaction may set this, to see the answers as they stood when a version was stored. */
    WHERE sheet_id <= coalesce(nullif(current_setting('affectbench.last_sheet_id', true), '')::int, sheet_id)
)

/* The latest review goes before the votes, and people go before models. */
SELECT
    *,
    is_current AND 1 = rank() OVER (
        PARTITION BY corpus, text_id, emotion
        ORDER BY is_current DESC, is_review DESC, label_origin = 'model', sheet_id * is_review::int DESC
    ) AS is_decisive,
    NOT EXISTS (
        SELECT FROM store.corpora JOIN store.items USING (version_id)
        WHERE corpora.name = answers.corpus AND items.text_id = answers.text_id
    ) AS is_detached
FROM answers
