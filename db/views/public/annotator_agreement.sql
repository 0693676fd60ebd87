-- How far the annotators agree on each emotion, over the texts with two or more votes.
WITH tallies AS (
    SELECT corpus, emotion, count(present)::float8 AS cast_votes, sum(present::int) AS yes
    FROM votes
    JOIN corpus_texts USING (corpus, item_id)
    GROUP BY corpus, emotion, item_id
    HAVING count(present) > 1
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
