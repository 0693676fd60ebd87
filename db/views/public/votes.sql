-- Each annotator's own decision, where a corpus publishes them. Some may be about texts it leaves out.
SELECT c.name AS corpus, v.item_id, v.annotator, v.emotion, v.present
FROM store.corpora AS c
JOIN store.version_votes AS v USING (version_id)
