-- How far the annotators agree on each emotion, over the texts with two or more votes.
WITH tallies AS (
    SELECT corpus, emotion, count(present)::float8 AS cast_votes, sum(present::int) AS yes
    FROM store.corpora AS corpora (corpus, version_id)
    JOIN store.version_votes AS votes USING (version_id)
    GROUP BY corpus, version_id, emotion, item_id
    HAVING count(present) > 1 AND EXISTS (
        SELECT FROM store.items WHERE (items.version_id, items.item_id) = (corpora.version_id, votes.item_id)
    )
),

/* Krippendorff coincidences: each vote is paired with each other vote on its text. */
coincidences AS (
    SELECT
        corpus,
        emotion,
        count(*) AS texts,
        sum(cast_votes) AS total,
        sum(yes)::float8 AS yes,
        sum(yes * (cast_votes - yes) / (cast_votes - 1)) AS mixed
    FROM tallies
    GROUP BY corpus, emotion
)

SELECT
    corpus,
    emotion,
    texts,
    1 - 2 * mixed / total AS agreement,
    1 - mixed / nullif(yes, 0) AS annotator_f1,
    1 - (total - 1) * mixed / nullif(yes * (total - yes), 0) AS krippendorff_alpha
FROM coincidences
