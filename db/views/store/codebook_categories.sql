-- Each category of each codebook version, with all that its annotators were told about it.
SELECT
    id AS codebook_id,
    corpus,
    version,
    emotions[place] AS emotion,
    category ->> 'name' AS name,
    content ->> 'question' AS question,
    nullif(content ->> 'instructions', '') AS instructions,
    nullif(category ->> 'definition', '') AS definition,
    ARRAY(SELECT jsonb_array_elements_text(category -> 'examples')) AS examples,
    content ->> 'language' AS language,
    created_at
FROM store.codebooks
CROSS JOIN jsonb_array_elements(content -> 'categories') WITH ORDINALITY AS listed (category, place)
