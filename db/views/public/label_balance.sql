-- How often each emotion is present, absent and not annotated.
SELECT
    c.name AS corpus,
    named.emotion,
    count(*) FILTER (WHERE i.gold[named.place]) AS present,
    count(*) FILTER (WHERE NOT i.gold[named.place]) AS absent,
    count(*) FILTER (WHERE i.gold[named.place] IS NULL) AS not_annotated,
    avg(i.gold[named.place]::int)::float8 AS share
FROM store.corpora AS c
JOIN store.corpus_versions AS v ON v.id = c.version_id
CROSS JOIN unnest(v.emotions) WITH ORDINALITY AS named (emotion, place)
JOIN store.items AS i USING (version_id)
GROUP BY c.name, named.emotion
