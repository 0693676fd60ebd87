-- What the plain views show: the current corpus version, and the largest run of each name's latest detector.
SELECT DISTINCT ON (corpora.name, detector) evaluation_id, corpora.name AS corpus, detector, version_id, n
FROM store.board_members
JOIN store.corpora USING (version_id)
ORDER BY corpora.name, detector, n DESC
