-- The annotators' agreement on each emotion: in a corpus's current version, and `is_live`, among
-- the added votes as they stand. Those include answers on the annotation page that no version has yet.
WITH tallies AS (
    SELECT corpus, false AS is_live, emotion, count(present)::float8 AS cast_votes, sum(present::int) AS yes
    FROM store.corpora AS corpora (corpus, version_id)
    JOIN store.version_votes AS votes USING (version_id)
    GROUP BY corpus, version_id, emotion, item_id
    HAVING count(present) > 1 AND EXISTS (
        SELECT FROM store.items WHERE (items.version_id, items.item_id) = (corpora.version_id, votes.item_id)
    )
    UNION ALL
    SELECT corpus, true, emotion, count(*), sum(present::int)
    FROM store.live_votes
    GROUP BY corpus, emotion, text_id
    HAVING count(*) > 1
),

/* Krippendorff coincidences: each vote is paired with each other vote on its text. */
coincidences AS (
    SELECT
        corpus,
        is_live,
        emotion,
        count(*) AS texts,
        sum(cast_votes) AS total,
        sum(yes)::float8 AS yes,
        sum(yes * (cast_votes - yes) / (cast_votes - 1)) AS mixed
    FROM tallies
    GROUP BY corpus, is_live, emotion
)

SELECT
    corpus,
    is_live,
    emotion,
    texts,
    1 - 2 * mixed / total AS agreement,
    1 - mixed / nullif(yes, 0) AS annotator_f1,
    1 - (total - 1) * mixed / nullif(yes * (total - yes), 0) AS krippendorff_alpha
FROM coincidences
