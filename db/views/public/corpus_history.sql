-- Every stored version of each corpus, also rejected ones.
SELECT
    v.corpus,
    v.version,
    c.name IS NOT NULL AS is_current,
    v.status,
    v.reason,
    v.is_sample AS sampled,
    v.language,
    v.texts,
    v.scored_texts,
    v.scored_split,
    v.emotions,
    v.single_label,
    v.label_origin,
    v.credit,
    v.terms,
    parent.corpus AS derived_from,
    v.source,
    v.nul_bytes_removed,
    v.content_hash,
    v.created_at,
    v.run_id,
    v.labelled_texts,
    v.group_column,
    v.groups
FROM store.corpus_versions AS v
LEFT JOIN store.corpora AS c ON c.version_id = v.id
LEFT JOIN store.corpus_versions AS parent ON parent.id = v.parent_version_id
