-- Each category in each version of a corpus's codebook.
SELECT
    corpus,
    version AS codebook_version,
    codebook_id IN (SELECT id FROM store.current_codebooks) AS is_current,
    emotion,
    name,
    question,
    instructions,
    definition,
    examples,
    language,
    created_at
FROM store.codebook_categories
