-- For each current corpus, word and attribute, the frames that were asked for last.
WITH ordered AS (
    SELECT
        c.name AS corpus,
        f.*,
        rank() OVER (PARTITION BY c.name, f.word, f.attribute ORDER BY f.requested_at DESC) AS age
    FROM store.frames AS f
    JOIN store.corpora AS c USING (version_id)
)

SELECT
    corpus,
    word,
    nullif(attribute, '') AS attribute,
    value,
    id AS frame_id,
    texts,
    texts_with_word,
    unfiltered_links,
    used_wordnet
FROM ordered
WHERE age = 1
