-- Each corpus's codebook: that of its latest draw that has one.
SELECT DISTINCT ON (draws.corpus) draws.corpus, codebooks.id, version, content, is_built_in
FROM store.draws
JOIN store.codebooks ON codebooks.id = codebook_id
ORDER BY draws.corpus, draws.id DESC
