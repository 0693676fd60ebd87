-- How often each emotion is present, absent and not annotated.
SELECT
    c.name AS corpus,
    named.emotion,
    counted.present,
    counted.absent,
    v.texts - counted.present - counted.absent AS not_annotated,
    counted.present::float8 / nullif(counted.present + counted.absent, 0) AS share
FROM store.corpora AS c
JOIN store.corpus_versions AS v ON v.id = c.version_id
CROSS JOIN LATERAL (
    SELECT
        place,
        coalesce(sum(texts) FILTER (WHERE gold[place]), 0)::bigint AS present,
        coalesce(sum(texts) FILTER (WHERE NOT gold[place]), 0)::bigint AS absent
    FROM generate_subscripts(v.emotions, 1) AS place
    LEFT JOIN (
        SELECT gold, count(*) AS texts FROM store.gold WHERE version_id = v.id GROUP BY gold
    ) AS combinations ON true
    GROUP BY place
) AS counted
CROSS JOIN LATERAL (SELECT v.emotions[counted.place]) AS named (emotion)
