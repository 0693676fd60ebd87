-- What the plain views show: the current corpus version, and for each name its largest run.
SELECT DISTINCT ON (c.name, m.detector) m.evaluation_id, c.name AS corpus, m.detector, m.version_id, m.n
FROM store.board_members AS m
JOIN store.corpora AS c USING (version_id)
ORDER BY c.name, m.detector, m.n DESC
