-- Each translated text beside the text that it goes back to.
SELECT c.name AS corpus, i.item_id, t.text, origin.text AS original
FROM store.corpora AS c
JOIN store.corpus_versions AS v ON v.id = c.version_id
JOIN store.items AS i USING (version_id)
JOIN store.texts AS t ON t.id = i.text_id
JOIN store.texts AS origin ON origin.id = i.origin_text_id
WHERE i.origin_text_id <> i.text_id OR v.source ? 'translation'
