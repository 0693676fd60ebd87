-- Each current corpus with the one that it is a grouping of, which may be itself.
SELECT
    c.name AS corpus,
    CASE WHEN v.source ? 'grouping' THEN parent.corpus ELSE c.name END AS base_corpus,
    coalesce(v.source ->> 'grouping', cardinality(v.emotions) || '-classes') AS grouping,
    cardinality(v.emotions) AS classes,
    v.id AS version_id
FROM store.corpora AS c
JOIN store.corpus_versions AS v ON v.id = c.version_id
LEFT JOIN store.corpus_versions AS parent ON parent.id = v.parent_version_id
