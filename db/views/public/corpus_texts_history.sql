-- The texts of every stored version of each corpus.
SELECT v.corpus, i.item_id, i.split, t.text, i.attributes, v.version
FROM store.corpus_versions AS v
JOIN store.items AS i ON i.version_id = v.id
JOIN store.texts AS t ON t.id = i.text_id
